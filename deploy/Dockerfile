# Build from the top of the repository: docker build --file deploy/Dockerfile .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/opensolve \
    && /opt/opensolve/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /data opensolve \
    && install --directory --owner opensolve --group opensolve --mode 700 /data
COPY --from=build /opt/opensolve /opt/opensolve
ENV PATH=/opt/opensolve/bin:$PATH OPENSOLVE_HOME=/data PYTHONUNBUFFERED=1
USER opensolve
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["opensolve"]
CMD ["serve", "--host", "0.0.0.0"]
