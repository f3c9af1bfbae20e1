# From the repository's root: docker build -f docker/Dockerfile -t unbubble .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN pip install --quiet --no-cache-dir --constraint requirements.lock uv \
    && python -m venv --without-pip /opt/unbubble \
    && uv pip install --quiet --no-cache --compile-bytecode --python /opt/unbubble/bin/python \
        --constraint requirements.lock .
RUN /opt/unbubble/bin/python docker/precompile.py

FROM python:3.11-slim
# The platform may choose another user, and node_exporter is yet another, so both folders are open.
RUN install -d -m 0777 /var/lib/unbubble /var/lib/unbubble-metrics
COPY --from=build /opt/unbubble /opt/unbubble
# Kernels that the image lacks are compiled on first use, and kept at home if it can be written.
ENV PATH=/opt/unbubble/bin:$PATH \
    HOME=/var/lib/unbubble \
    USER=unbubble \
    NUMBA_CACHE_DIR=/var/lib/unbubble/numba \
    MPLCONFIGDIR=/tmp/matplotlib \
    UNBUBBLE_CONFIG=/etc/unbubble/config.toml \
    UNBUBBLE_LOG_FORMAT=json
USER 10001:10001
WORKDIR /var/lib/unbubble
HEALTHCHECK --interval=5m --timeout=30s --start-period=1h CMD ["unbubble", "status", "--runs=1"]
ENTRYPOINT ["unbubble"]
CMD ["schedule"]
