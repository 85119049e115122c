# Spark with Lockstep, NVIDIA's libraries for CUDA 13, and Python. Build it from the repository's root:
#
#     pip wheel --no-deps --wheel-dir python/dist ./python
#     docker build --file kubernetes/Dockerfile --tag <your image> .
ARG SPARK_IMAGE=apache/spark:4.1.2-python3
FROM ${SPARK_IMAGE}

USER root
COPY python/dist/lockstep-0.2.0-py3-none-any.whl /tmp/
RUN python3 -m pip install --no-cache-dir "numpy==2.2.6" "pandas==2.3.3" "pyarrow==21.0.0" \
    "/tmp/lockstep-0.2.0-py3-none-any.whl[cu13]" \
    && rm /tmp/lockstep-0.2.0-py3-none-any.whl \
    && mkdir -p /opt/lockstep \
    && ln -s "$(python3 -m lockstep jar)" /opt/spark/jars/lockstep.jar \
    && install -m 755 "$(python3 -m lockstep discovery-script)" /opt/lockstep/discover-gpus

# NVIDIA's container runtime adds the driver and nvidia-smi for these.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER spark
