/** The capability that each tool needs. `terminal` is judged by its command. */

const VAULT_READS = [
  ...["recall", "recall_when", "context", "scan", "get_entity", "history"],
  ...["health", "stats", "authority_get", "action_receipt_get"],
];

/** Tools that change nothing, and so need no authority. */
export const READING_TOOLS: string[] = [
  ...["read_file", "search_files", "read_terminal", "session_search", "skill_view", "skills_list"],
  ...["web_search", "web_extract", "x_search", "vision_analyze", "video_analyze"],
  ...["browser_snapshot", "browser_vision", "browser_get_images"],
  ...["todo", "clarify", "tool_search", "tool_describe"],
  ...["js_runtime_info", "validate_plugin", "read_agentlair_mail", "perseus_recall"],
  ...VAULT_READS.map((verb) => `mcp__perseus_vault__perseus_vault_${verb}`),
];

const TOOLS_BY_CAPABILITY = {
  filesystem_write: ["write_file", "patch", "create_plugin", "build_plugin", "pack_plugin"],
  code_execution: ["execute_code", "run_javascript", "test_plugin"],
  memory_write: ["memory", "perseus_remember", "perseus_forget"],
  skill_write: ["skill_manage"],
  scheduler_write: ["cronjob"],
  external_message_send: ["send_message", "send_agentlair_message", "agentlair_mail_drop"],
  paid_resource_allocation: ["image_generate", "video_generate"],
  browser_interaction: [
    ...["browser_click", "browser_type", "browser_press", "browser_navigate", "browser_back"],
    ...["browser_scroll", "browser_dialog", "browser_console", "browser_cdp"],
  ],
};

export const CAPABILITY_OF_TOOL: ReadonlyMap<string, string> = new Map(
  Object.entries(TOOLS_BY_CAPABILITY)
    .flatMap(([capability, tools]) => tools.map((tool) => [tool, capability])),
);

/** The argument that says where a message really goes. */
export const DESTINATION_ARGUMENT: ReadonlyMap<string, string> = new Map([
  ["send_message", "target"],
  ["send_agentlair_message", "to"],
  ["agentlair_mail_drop", "to"],
]);
