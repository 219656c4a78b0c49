// Outside `register`, which OpenClaw may call once for each run.
const sessions = new Map();

function register(api) {
  function on(name, handler) {
    const withSession = (event, { sessionId, workspaceDir } = {}) => {
      const session_id = sessionId ?? event.sessionId;
      // Only some events name the folder, and the gateway's own is nobody's project.
      if (workspaceDir && !sessions.has(session_id)) sessions.set(session_id, { cwd: workspaceDir });
      const state = sessions.get(session_id);
      const tell = (kind, fields) => send(kind, { session_id, cwd: state.cwd, ...fields });
      return state && handler(event, tell, state);
    };
    api.on(name, harmless(withSession));
  }

  on("before_prompt_build", ({ prompt }, tell, state) => {
    state.briefing ??= tell("start", { source: "startup" });
    state.briefing = joined(state.briefing, tell("prompt", { text: prompt }));
    return state.briefing ? { appendSystemContext: state.briefing } : undefined;
  });

  on("after_tool_call", ({ toolCallId, toolName, params, result, error }, tell) => {
    tell("tool", {
      tool_use_id: toolCallId,
      tool_name: toolName,
      tool_input: params,
      tool_response: { output: textOf(result?.content), exit_code: result?.details?.exitCode },
      error,
    });
  });

  on("agent_end", ({ messages, success, error }, tell) => {
    const last = messages.findLast((message) => message.role === "assistant");
    tell(success ? "reply" : "error", { text: success ? textOf(last?.content) : error });
  });

  on("session_end", ({ sessionId }, tell) => {
    tell("end");
    sessions.delete(sessionId);
  });
}

export default { id: "memwiki", name: "memwiki", register };
