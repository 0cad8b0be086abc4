# One integration on the Dask Kubernetes operator, which removes the cluster when it ends.
# Set the image and the three s3:// URLs, then:
#     cluster/certificates.sh cluster/tls
#     kubectl create secret generic catint-tls --from-file=cluster/tls
#     kubectl create secret generic catint-s3 --from-env-file=s3.env  # AWS_ACCESS_KEY_ID=...
#     kubectl apply -f cluster/daskjob.yaml
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: catint
spec:
  job:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: &user
        runAsNonRoot: true
        fsGroup: 1000
      volumes: &volumes
        - name: tls
          secret: { secretName: catint-tls, defaultMode: 288 } # 0440
      containers:
        - name: client
          image: &image registry.example/catint:0.1.0
          args:
            - catint
            - integrate
            - s3://BUCKET/source.parquet
            - s3://BUCKET/destination.parquet
            - --out=s3://BUCKET/out
            # The operator's own DASK_SCHEDULER_ADDRESS is always tcp://.
            - --scheduler=tls://catint-scheduler:8786
            - --tls-ca=/tls/ca.pem
            - --tls-cert=/tls/client.pem
            - --tls-key=/tls/client.key
          env:
            # All the pods start at once, and may have an image to pull.
            - { name: DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT, value: 10m }
          envFrom: &s3
            - secretRef: { name: catint-s3 }
          volumeMounts: &mounts
            - { name: tls, mountPath: /tls, readOnly: true }
          resources:
            requests: { cpu: "1", memory: 2Gi }
  cluster:
    spec:
      worker:
        replicas: 16
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: worker
              image: *image
              args:
                - node.sh
                - worker
                - /tls
                - tls://catint-scheduler:8786
                - --name=$(DASK_WORKER_NAME)
              envFrom: *s3
              volumeMounts: *mounts
              resources:
                requests: { cpu: "1", memory: 4Gi, ephemeral-storage: 10Gi }
                limits: { memory: 4Gi }
      scheduler:
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: scheduler
              image: *image
              args: [node.sh, scheduler, /tls]
              ports:
                - { name: tcp-comm, containerPort: 8786, protocol: TCP }
              readinessProbe:
                tcpSocket: { port: tcp-comm }
              volumeMounts: *mounts
              resources:
                requests: { cpu: "1", memory: 2Gi }
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: catint
            dask.org/component: scheduler
          ports:
            - { name: tcp-comm, protocol: TCP, port: 8786, targetPort: tcp-comm }
