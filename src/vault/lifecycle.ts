/** What a host may rely on. A capability is true only where Satchel carries it out. */
export const LIFECYCLE_CAPABILITIES = {
  schema_version: "perseus-memory-lifecycle/v1",
  addressed_forget: true,
  prefetch_invalidation: true,
  supersession: true,
  semantic_rejection: false,
  derived_artifact_invalidation: false,
  unsupported_behavior: "explicit_false_capability",
} as const;
