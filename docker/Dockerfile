# From the repository's root: docker build -f docker/Dockerfile -t unbubble .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/unbubble \
    && pip --python /opt/unbubble/bin/python install --no-cache-dir -c requirements.lock .

FROM python:3.11-slim
# The platform may choose another user, and node_exporter is yet another, so both folders are open.
RUN useradd --uid 10001 --no-create-home --home-dir /var/lib/unbubble --shell /usr/sbin/nologin unbubble \
    && install -d -m 0777 /var/lib/unbubble /var/lib/unbubble-metrics
COPY --from=build /opt/unbubble /opt/unbubble
# Kernels are compiled for the CPU that they first run on, and cached in the home folder.
ENV PATH=/opt/unbubble/bin:$PATH \
    HOME=/var/lib/unbubble \
    NUMBA_CACHE_DIR=/var/lib/unbubble/numba \
    MPLCONFIGDIR=/tmp/matplotlib \
    UNBUBBLE_CONFIG=/etc/unbubble/config.toml \
    UNBUBBLE_LOG_FORMAT=json
USER 10001
WORKDIR /var/lib/unbubble
HEALTHCHECK --interval=5m --timeout=30s --start-period=1h CMD ["unbubble", "status", "--runs=1"]
ENTRYPOINT ["unbubble"]
CMD ["schedule"]
