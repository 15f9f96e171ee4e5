// Calls the console's HTTP API.

const base = new URL("../api/", import.meta.url);
const tokenKey = `sentinel token ${base.pathname}`;

// status is 0 if the service gave no answer.
export class APIError extends Error {
  constructor(status, message, errors = []) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
export const setToken = (token) => sessionStorage.setItem(tokenKey, token);

async function call(path, { method = "GET", body, type, version } = {}) {
  const headers = {};
  if (hasToken()) {
    // A header holds bytes, so send the token's UTF-8.
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(tokenKey)))}`;
  }
  if (type) headers["Content-Type"] = type;
  if (version !== undefined) headers["If-Match"] = `"${version}"`;

  let response, text;
  try {
    const signal = AbortSignal.timeout(method === "GET" ? 10_000 : 30_000);
    response = await fetch(new URL(path, base), { method, headers, body, signal });
    text = await response.text();
  } catch {
    throw new APIError(0, "The service did not answer.");
  }
  if (!response.headers.get("Content-Type")?.startsWith("application/json")) {
    throw new APIError(response.ok ? 0 : response.status, `Something other than the console answered, with status ${response.status}.`);
  }
  const reply = JSON.parse(text);
  if (!response.ok) throw new APIError(response.status, reply.error, reply.errors);
  return reply;
}

export const getFigures = (query) => call(`resources?${new URLSearchParams(query)}`);

let latest;

// getRules returns {version, yaml, rules}, without asking again if it has that version.
export async function getRules(version) {
  if (!latest || latest.version !== version) latest = await call("rules/list");
  return latest;
}

export const checkRules = (yaml) => call("rules/check", { method: "POST", type: "application/yaml", body: yaml });

export const previewEdit = (version, edit) =>
  call("rules/preview", { method: "POST", type: "application/json", body: JSON.stringify(edit), version });

export const saveRules = (version, yaml) => call("rules", { method: "PUT", type: "application/yaml", body: yaml, version });
