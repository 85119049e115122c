# For spark.kubernetes.executor.podTemplateFile. Spark adds the image, the cores, the memory and the GPUs.
apiVersion: v1
kind: Pod
spec:
  tolerations:
    - key: nvidia.com/gpu
      operator: Exists
      effect: NoSchedule
  containers:
    - name: spark-kubernetes-executor
      volumeMounts:
        - name: shared-memory
          mountPath: /dev/shm
  volumes:
    # NCCL uses it between a pod's GPUs, and the default 64 MB is too small. It counts as the pod's memory.
    - name: shared-memory
      emptyDir:
        medium: Memory
        sizeLimit: 1Gi
