# From the repository's root: docker build -f docker/Dockerfile -t readgate .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY scripts/packages.sh scripts/
RUN bash -c '. scripts/packages.sh && need build package'
COPY . .
RUN cmake -B build -G Ninja && cmake --build build --target package

FROM build AS tests
RUN bash -c '. scripts/packages.sh && need server test'
ENV PYTHONPATH=/src/tests
CMD ["./dev", "test"]

FROM $BASE AS runtime
COPY --from=build /src/build/readgate_*.deb /tmp/
# A fixed, numeric user, so that volumes keep their owner and Kubernetes can see it is not root.
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin readgate \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /tmp/readgate_*.deb \
    && rm -r /tmp/readgate_*.deb /var/lib/apt/lists/*
USER 10001:10001
VOLUME /var/lib/readgate
EXPOSE 4406 4480
ENTRYPOINT ["readgate"]
CMD ["serve", "-c", "/etc/readgate/readgate.conf"]
