// The dashboard's buttons: pause, resume and delete. Each acts on the experiment that is on show.
"use strict";

(() => {
  let shown = null;

  async function send(method, name, changes) {
    const token = sessionStorage.getItem("token");
    const headers = {"Content-Type": "application/json"};
    if (token) headers.Authorization = `Bearer ${token}`;
    const reply =
      await fetch(`v1/experiments/${name}`, {method, headers, body: JSON.stringify(changes)});
    const body = await reply.json();
    if (!reply.ok) throw new Error(body.error);
    return body;
  }

  // `act` returns what to say. A refresh would wipe that from the page's own notice.
  function onSubmit(id, act) {
    element(id).addEventListener("submit", async (event) => {
      event.preventDefault();
      element("controls").disabled = true;
      element("outcome").textContent = await act(shown).catch(
        (error) => `That failed: ${error.message}`);
      await refresh();
      element("controls").disabled = false;
      if (element("outcome").textContent) element("outcome").scrollIntoView({block: "nearest"});
    });
  }

  onSubmit("pause", async (name) => {
    await send("PUT", name, {paused: element("pause-arm").value});
    scrollTo(0, 0);
    return "";
  });
  onSubmit("resume", (name) => send("PUT", name, {paused: null}).then(() => ""));
  onSubmit("delete", async (name) => {
    element("outcome").textContent = `Deleting ${name}…`;
    const {status, cause} = await send("DELETE", name);
    forget();
    return status === "deleted" ? `${name} is deleted.`
      : `${name} is deleted, but some of it is still on disk: ${cause}. It will be erased later.`;
  });

  function forget() {
    element("delete-name").value = "";
    element("deleting").open = false;
    element("pause-arm").replaceChildren();
  }

  // Leaves the list alone if it can, as it may be open.
  function listArms({arms, settings}) {
    const list = element("pause-arm"), chosen = list.value || settings.control;
    const names = Object.keys(arms).sort();
    if (settings.control && !names.includes(settings.control)) names.unshift(settings.control);
    if (names.join("\n") === [...list.options].map(({value}) => value).join("\n")) return;
    list.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  }

  addEventListener("hashchange", () => (element("outcome").textContent = ""));
  addEventListener("shown", ({detail: {name, status}}) => {
    if (name !== shown) forget();
    shown = name;
    listArms(status);
    const {paused} = status.settings;
    element("pause").hidden = paused !== null || element("pause-arm").length === 0;
    element("resume").hidden = paused === null;
    element("paused-arm").textContent = paused;
    element("doomed").textContent = name;
    element("delete-name").pattern = name.replaceAll(".", "\\."); // no other is submitted
  });
})();
