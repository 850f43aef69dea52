// herdr's records, as far as Drover reads them. herdr omits a field that has no value.

export type AgentStatus = "idle" | "working" | "blocked" | "done" | "unknown";

export interface Pane {
  pane_id: string;
  terminal_id: string;
  workspace_id: string;
  tab_id: string;
  focused: boolean;
  agent_status: AgentStatus;
  cwd?: string;
  foreground_cwd?: string;
  label?: string;
  agent?: string;
  agent_session?: { source: string; agent: string; kind: "id" | "path"; value: string };
  terminal_title?: string;
  title?: string;
  display_agent?: string;
  tokens?: Record<string, string>;
  scroll?: { offset_from_bottom: number; max_offset_from_bottom: number; viewport_rows: number };
}

export interface Workspace {
  workspace_id: string;
  label?: string;
  focused: boolean;
  pane_count?: number;
  worktree?: { repo_key?: string; repo_root?: string; checkout_path?: string; is_linked_worktree?: boolean };
}

export interface ForegroundProcess {
  pid: number;
  name: string;
  argv: string[];
  cwd?: string;
}

export interface ProcessInfo {
  /** Unchecked: test them with `isPid`. */
  shell_pid?: unknown;
  foreground_process_group_id?: unknown;
  foreground_processes: ForegroundProcess[];
}
