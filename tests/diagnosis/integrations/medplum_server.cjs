// Medplum's FHIR router over its in-memory store, on a free port of loopback. It prints the port when it is ready.
const http = require("node:http");
const core = require("@medplum/core");
const { readJson } = require("@medplum/definitions");
const { FhirRouter, MemoryRepository } = require("@medplum/fhir-router");

for (const name of ["types", "resources"]) core.indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${name}.json`));
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));
const [router, store] = [new FhirRouter(), new MemoryRepository()];

const server = http.createServer(async (request, response) => {
  let text = "";
  for await (const chunk of request) text += chunk;
  const call = { method: request.method, url: request.url, pathname: "", params: {}, query: {}, headers: {} };
  const [outcome, resource] = await router.handleRequest({ ...call, body: text && JSON.parse(text) }, store);
  response.writeHead(core.getStatus(outcome), { "Content-Type": "application/fhir+json" });
  response.end(JSON.stringify(resource ?? outcome));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
