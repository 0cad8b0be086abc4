# One image for the client, the scheduler and the workers, so that their versions agree.
#     docker build -f cluster/Dockerfile -t catint .
FROM python:3.11-slim

COPY pyproject.toml requirements-dev.txt README.md LICENSE /source/
COPY catint_dask /source/catint_dask
RUN pip install --no-cache-dir --constraint /source/requirements-dev.txt "/source[s3]" \
    && useradd --create-home --uid 1000 catint
COPY --chmod=755 cluster/node.sh /usr/local/bin/node.sh

# Compiled kernels go where any user id can write.
ENV NUMBA_CACHE_DIR=/tmp/numba
USER 1000
WORKDIR /home/catint
CMD ["catint", "--help"]
