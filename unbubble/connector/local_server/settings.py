"""The releases that a local server can be, and the settings that keep it private."""

from collections.abc import Mapping

from unbubble.errors import UnbubbleError

OLDEST = "5.26.30"
NEWEST = "2026.08.1"


def is_series_5(version: str) -> bool:
    return version.startswith("5.")


def private_settings(
    version: str, port: int, cypher: int | None, chosen: Mapping[str, str]
) -> dict[str, str]:
    private = {
        "server.default_listen_address": "127.0.0.1",
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f"127.0.0.1:{port}",
        "server.bolt.advertised_address": f"127.0.0.1:{port}",
        "server.http.enabled": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
    }
    defaults = {
        "server.memory.pagecache.size": "256m",
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
    }
    if cypher not in ((None, 5) if is_series_5(version) else (None, 5, 25)):
        raise UnbubbleError(f"Neo4j {version} has no Cypher {cypher}. Use 5, or 25 on {NEWEST}.")
    if not is_series_5(version):
        private["dbms.fleet_manager.enabled"] = private["server.fleet_discovery.enabled"] = "false"
        defaults["db.query.default_language"] = f"CYPHER_{cypher or 25}"
    for name in chosen:
        if name in private or name.endswith("listen_address"):
            raise UnbubbleError(f"A local server stays private, so {name} is fixed. Leave it out.")
    return {**defaults, **chosen, **private}
