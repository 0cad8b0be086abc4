# A TLS cluster on one host. No port is published: the client runs in a container too.
#     cluster/certificates.sh cluster/tls
#     export CATINT_DATA=/path/to/catalogs CATINT_USER=$(id -u):$(id -g)
#     docker compose -f cluster/compose.yaml run --build --rm client \
#         integrate source.csv destination.csv -o out --scheduler tls://scheduler:8786
#     docker compose -f cluster/compose.yaml down
name: catint

x-node: &node
  build: { context: .., dockerfile: cluster/Dockerfile }
  user: ${CATINT_USER:?set it to your user and group ids, as UID:GID}
  init: true
  working_dir: /data
  volumes:
    - ./tls:/tls:ro
    - ${CATINT_DATA:?set it to the folder with the catalogs}:/data

services:
  scheduler:
    <<: *node
    command: [node.sh, scheduler, /tls]

  worker:
    <<: *node
    command: [node.sh, worker, /tls, "tls://scheduler:8786"]
    depends_on: [scheduler]
    deploy:
      replicas: ${CATINT_WORKERS:-4}

  client:
    <<: *node
    profiles: [client]
    entrypoint: [catint]
    depends_on: [worker]
    environment:
      DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /tls/ca.pem
      DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /tls/client.pem
      DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /tls/client.key
