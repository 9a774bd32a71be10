# A service on PostgreSQL and S3, with two workers. Put three secrets in the environment or in .env:
#
#   TF2MLIR_API_KEYS=team:SECRET  POSTGRES_PASSWORD=LETTERS_AND_DIGITS  S3_SECRET=SECRET
#
# docker compose up --build --scale worker=4
name: tf2mlir

x-s3-credentials: &s3-credentials
  AWS_ACCESS_KEY_ID: tf2mlir
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set S3_SECRET}

x-settings: &settings
  <<: *s3-credentials
  AWS_ENDPOINT_URL: http://s3:8333
  TF2MLIR_STORE_URL: s3://tf2mlir
  TF2MLIR_DATABASE_URL: postgresql://tf2mlir:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/tf2mlir
  TF2MLIR_API_KEYS: ${TF2MLIR_API_KEYS:?set TF2MLIR_API_KEYS}

x-process: &process
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than TF2MLIR_DRAIN_TIMEOUT.
  stop_grace_period: 35s
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }

services:
  serve:
    <<: *process
    command: [serve, --workers, "0"]
    environment: *settings
    ports: ["127.0.0.1:8000:8000"]
    networks: [default, storage]

  worker:
    <<: *process
    command: [worker]
    environment: *settings
    deploy: { replicas: 2 }
    networks: [storage]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tf2mlir
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tf2mlir]
      interval: 3s
      retries: 20
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [storage]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway listens beyond the container.
    command: [server, -dir=/data, -ip=127.0.0.1, -s3, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0, -master.telemetry=false]
    environment: *s3-credentials
    volumes: ["s3:/data"]
    networks: [storage]

  bucket:
    image: curlimages/curl:8.11.1
    depends_on: [s3]
    environment: *s3-credentials
    entrypoint: [sh, -c]
    command:
      - |
        s3() {
          curl -fsS --retry 60 --retry-delay 1 --retry-connrefused --aws-sigv4 aws:amz:us-east-1:s3 \
            -u "$$AWS_ACCESS_KEY_ID:$$AWS_SECRET_ACCESS_KEY" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$$@"
        }
        s3 --head http://s3:8333/tf2mlir || s3 -X PUT http://s3:8333/tf2mlir
    networks: [storage]

networks:
  # Workers read untrusted models, and have no route out.
  storage: { internal: true }

volumes:
  postgres:
  s3:
