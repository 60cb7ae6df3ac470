FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY tools/install-packages.mjs tools/
RUN npm run setup
COPY . .
RUN npm run build

# The bundle holds all that it needs, so the image has no node_modules.
FROM node:24-bookworm-slim
COPY --from=build /src/package.json /src/LICENSE /opt/muster/
COPY --from=build /src/dist /opt/muster/dist
RUN ln -s /opt/muster/dist/muster.js /usr/local/bin/muster && install -d -o node -g node /var/lib/muster
# By number, so that Kubernetes can tell that it is not root. This is the base image's user "node".
USER 1000:1000
ENTRYPOINT ["muster"]
CMD ["--help"]
