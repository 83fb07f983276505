FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/lexmed && /opt/lexmed/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/lexmed /opt/lexmed
RUN useradd --create-home --uid 10001 lexmed
USER 10001
WORKDIR /home/lexmed
ENV PATH=/opt/lexmed/bin:$PATH PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["lexmed", "web"]
