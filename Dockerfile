# An image for Beam's workers with nerlib installed and its kernels compiled. See docs/cluster.md.
# Both versions must be those of the Python and the Beam that submit the job.
ARG PYTHON_VERSION=3.11
ARG BEAM_VERSION=2.79.0
FROM apache/beam_python${PYTHON_VERSION}_sdk:${BEAM_VERSION}

ARG BEAM_VERSION
ARG EXTRAS=aws
COPY pyproject.toml setup.py README.md /tmp/source/
COPY nerlib /tmp/source/nerlib
COPY pipeline /tmp/source/pipeline
RUN pip install --no-cache-dir "/tmp/source[${EXTRAS}]" "apache-beam==${BEAM_VERSION}" && rm -r /tmp/source

# Kernels are cached for each kind of processor; a worker with another kind compiles its own.
ENV NERLIB_CACHE=/opt/nerlib-cache
RUN nerlib show 李明今天在北京
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1

# The entry point stays Beam's boot loader.
