/** The authority tools of the fake Vault. Each public method but `require` is the tool of its name. */

export class Authority {
  readonly manifests = [];
  readonly actions = [];
  readonly leases = [];

  /** Memory is open to a client that has no manifest in the workspace. */
  require({ requesting_agent_id, workspace_hash }, capability, { needsManifest = false } = {}) {
    const manifest = this.#active(requesting_agent_id, workspace_hash);
    if (manifest ? manifest.allowed_capabilities.includes(capability) : !needsManifest) return;
    throw new Error(`denied: ${requesting_agent_id} lacks the capability ${capability}`);
  }

  agent() {
    return { ok: true };
  }

  authority_set(manifest) {
    this.manifests.push({ ...manifest, id: `manifest-${this.manifests.length}` });
    return this.manifests.at(-1);
  }

  authority_revoke({ manifest_id }) {
    this.manifests.find(({ id }) => id === manifest_id).revoked = true;
    return { revoked: true };
  }

  authority_get({ agent_id, workspace_hash }) {
    return { authority: this.#active(agent_id, workspace_hash) ?? null };
  }

  action_intent({ requesting_agent_id: _, ...intent }) {
    const { capability, external_ref: ref } = intent;
    const manifest = this.#active(intent.agent_id, intent.workspace_hash);
    if (!manifest) throw new Error("no active authority manifest");
    const permitted = {
      [`capability "${capability}"`]: manifest.allowed_capabilities.includes(capability),
      "scope anchor": manifest.scope_anchors.includes(intent.scope_anchor),
      "external reference": manifest.permitted_external_ref_prefixes
        .some((prefix) => ref === prefix || ref.startsWith(`${prefix}/`)),
    };
    for (const [what, isPermitted] of Object.entries(permitted)) {
      if (!isPermitted) throw new Error(`${what} is not permitted by authority manifest`);
    }
    const asked = JSON.parse(intent.resource_constraints_json);
    const bounds = JSON.parse(manifest.capability_constraints_json)[capability] ?? {};
    const isDenied = !Object.entries(bounds).every(([field, bound]) =>
      ["amount_minor", "expires_at"].includes(field)
        ? asked[field] !== null && asked[field] <= bound
        : asked[field] === bound
    );
    const approval_required = !isDenied &&
      (manifest.approval_required_capabilities ?? []).includes(capability);
    this.actions.push({
      ...intent,
      id: `act-${this.actions.length}`,
      manifest_id: manifest.id,
      status: isDenied ? "denied" : approval_required ? "approval_requested" : "intent",
      approval_required,
      approval_ref: "",
      resource_constraints_json: JSON.stringify(asked),
    });
    return this.actions.at(-1);
  }

  action_approve({ action_id, approver_principal, decision }) {
    const action = this.#action(action_id);
    const manifest = this.manifests.find(({ id }) => id === action.manifest_id);
    if (!manifest.approver_principals.includes(approver_principal)) {
      throw new Error("approver is not permitted by authority manifest");
    }
    return Object.assign(action, { status: `approval_${decision}`, approval_ref: "approval-1" });
  }

  /** Like the real one, it leases an action that still awaits approval. */
  action_lease_acquire({ action_id, holder_id }) {
    const { status, action_key } = this.#action(action_id);
    if (status.includes("denied")) throw new Error("cannot lease a denied action");
    if (this.leases.some((lease) => lease.action_key === action_key && !lease.released)) {
      throw new Error("an active lease already exists for workspace/action key");
    }
    this.leases.push({ id: `lease-${this.leases.length}`, action_id, action_key, holder_id });
    return this.leases.at(-1);
  }

  action_lease_release({ lease_id, holder_id }) {
    const lease = this.leases.find(({ id }) => id === lease_id);
    if (lease?.holder_id !== holder_id || lease.released) throw new Error("no such active lease");
    lease.released = true;
    return { released: true, lease_id };
  }

  action_complete({ action_id, actor_agent_id, outcome, outcome_hash }) {
    const action = this.#action(action_id);
    const from = outcome === "denied" ? ["approval_denied"] : ["intent", "approval_granted"];
    if (actor_agent_id !== action.agent_id || !from.includes(action.status)) {
      throw new Error("action is not in a completable state");
    }
    return Object.assign(action, { status: `action_${outcome}`, outcome_hash });
  }

  action_receipt_get({ action_id }) {
    return { receipt: this.#action(action_id) };
  }

  #action(id: string) {
    const action = this.actions.find((action) => action.id === id);
    if (!action) throw new Error("authorized action not found");
    return action;
  }

  #active(agent: string, workspace: string) {
    return this.manifests.findLast((manifest) =>
      manifest.agent_id === agent && manifest.workspace_hash === workspace && !manifest.revoked &&
      Date.now() < (manifest.expires_at_unix_ms ?? Infinity)
    );
  }
}
