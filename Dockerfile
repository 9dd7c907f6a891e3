ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY requirements.lock ./
RUN python3 -m venv /opt/precedent \
    && /opt/precedent/bin/pip install --no-cache-dir --no-deps --require-hashes -r requirements.lock
COPY . .
RUN /opt/precedent/bin/pip install --no-cache-dir --no-deps . \
    && /opt/precedent/bin/pip check \
    && /opt/precedent/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
# The base has no bytecode for the standard library, and the service's user cannot write any.
RUN python3 -m compileall -q -x 'test|site-packages' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
    && useradd --uid 10001 --home-dir /data --no-create-home precedent \
    && install -d -o precedent /data
COPY --from=build /opt/precedent /opt/precedent
ENV PATH=/opt/precedent/bin:$PATH PRECEDENT_DATA_DIR=/data PORT=8080
USER 10001
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["precedent"]
CMD ["serve", "--host", "0.0.0.0"]
