"""Say why a Bolt address cannot be used, by greeting it. The driver's errors do not tell."""

import socket
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

ANSWER_SECONDS = 3
# Bolt's preamble, and an offer of its versions 5.0 to 5.8. No credentials are sent.
_GREETING = bytes.fromhex("6060b017 00080805") + bytes(12)
_BOLT = b"\0\0"


def diagnose(uri: str) -> str:
    """Return the cause of a failed connection, and its remedy."""
    parts = urlsplit(uri)
    address = (parts.hostname or "localhost", parts.port or 7687)
    scheme, _, security = parts.scheme.partition("+")
    try:
        answer = _greet(address, security)
    except (socket.gaierror, UnicodeError):
        return f"The host name in {uri} does not resolve. Correct `uri`, or check DNS."
    except ssl.SSLCertVerificationError as error:
        return (
            f"The TLS certificate of {uri} is not trusted: {error.verify_message.rstrip('.')}. "
            f"Renew it, use the host name that it is for, or name its authority in SSL_CERT_FILE; "
            f"{scheme}+ssc:// accepts any certificate."
        )
    except OSError:
        return (
            f"Cannot reach Neo4j at {uri}. Check that it is running, and the host and port in "
            "`uri`."
        )
    if answer == bytes(4):
        return f"The server at {uri} speaks too old a Bolt protocol. Use Neo4j 5.26 or later."
    if answer.startswith(_BOLT) and scheme == "neo4j":
        return (
            f"Neo4j answers at {uri}, but routing leads to no server that does. Check the "
            "cluster and its server.bolt.advertised_address, or connect directly with "
            f"{parts.scheme.replace('neo4j', 'bolt')}:// in `uri`."
        )
    if answer.startswith(_BOLT):
        return f"Neo4j answers at {uri}, but the connection was lost. Check its log, and any proxy."
    other = b""
    with suppress(OSError):
        other = _greet(address, "" if security else "ssc")
    if other.startswith(_BOLT) and security:
        return (
            f"Neo4j at {uri} does not speak TLS. Turn it on there, or use the scheme {scheme}://."
        )
    if other.startswith(_BOLT):
        return f"Neo4j at {uri} requires TLS. Use the scheme {scheme}+s:// in `uri`."
    if b"HTTP" in (answer, other):
        return f"The port in {uri} speaks HTTP. Put the Bolt port, usually 7687, in `uri`."
    if answer or other:
        return f"The port in {uri} does not speak Bolt. Put Neo4j's, usually 7687, in `uri`."
    return (
        f"The port in {uri} is open, but gives no answer to Bolt, with TLS or without. Check that "
        "it is the Bolt port, that Neo4j is running behind it, and that it asks for no client "
        "certificate."
    )


def _greet(address: tuple[str, int], security: str) -> bytes:
    """Return the start of the answer, which is empty if the port is open but gives none."""
    with socket.create_connection(address, ANSWER_SECONDS) as plain:
        try:
            with _secured(plain, address[0], security) if security else plain as channel:
                channel.sendall(_GREETING)
                return channel.recv(4)
        except ssl.SSLCertVerificationError:
            raise
        except OSError:
            return b""


def _secured(plain: socket.socket, host: str, security: str) -> ssl.SSLSocket:
    context = ssl.create_default_context()
    if security == "ssc":
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context.wrap_socket(plain, server_hostname=host)
