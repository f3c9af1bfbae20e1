# From the repository's root: docker build -f docker/Dockerfile -t unbubble .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/unbubble \
    && pip --python /opt/unbubble/bin/python install --no-cache-dir -c requirements.lock .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home --home-dir /var/lib/unbubble --shell /usr/sbin/nologin unbubble
COPY --from=build /opt/unbubble /opt/unbubble
# Kernels are compiled for the CPU that they first run on, and cached in the home folder.
ENV PATH=/opt/unbubble/bin:$PATH \
    HOME=/var/lib/unbubble \
    NUMBA_CACHE_DIR=/var/lib/unbubble/numba \
    UNBUBBLE_CONFIG=/etc/unbubble/config.toml \
    UNBUBBLE_LOG_FORMAT=json
USER 10001
WORKDIR /var/lib/unbubble
HEALTHCHECK --interval=5m --timeout=30s --start-period=1h CMD ["unbubble", "status", "--runs=1"]
ENTRYPOINT ["unbubble"]
CMD ["schedule"]
