// Generated from bridge/src/tollbridge/acp/types.py. Do not edit; run:
// .venv/bin/python -m tollbridge.acp.typescript > extension/src/protocol/tollbridge.ts

export const VERSION = 1;
export const META = "tollbridge";

export interface Requests {
  "_tollbridge/status": { params: InSession; result: Status };
  "_tollbridge/proposals/list": { params: InSession; result: Proposals };
  "_tollbridge/proposals/decide": { params: Decide; result: Proposals };
  "_tollbridge/rewind/messages": { params: InSession; result: SentMessages };
  "_tollbridge/rewind/preview": { params: Rewind; result: RewindReport };
  "_tollbridge/rewind/apply": { params: Rewind; result: RewindReport };
  "_tollbridge/rewind/redo": { params: InSession; result: RewindReport };
  "_tollbridge/rewind/saved": { params: Saved; result: Empty };
  "_tollbridge/history/search": { params: Search; result: Chats };
  "_tollbridge/history/rename": { params: Rename; result: Empty };
  "_tollbridge/history/archive": { params: Archive; result: Empty };
  "_tollbridge/history/delete": { params: OfChat; result: Empty };
  "_tollbridge/history/clear": { params: InFolder; result: Cleared };
  "_tollbridge/account/status": { params: Params; result: Account };
  "_tollbridge/account/sign_in": { params: SignIn; result: Account };
  "_tollbridge/account/sign_out": { params: SignOut; result: Account };
}

export interface Notifications {
  "_tollbridge/status/changed": Status;
  "_tollbridge/proposals/changed": ProposalsChanged;
  "_tollbridge/account/open_page": SignInPage;
}

export interface InSession {
  sessionId: string;
}

/** After /new, `chatId` differs from `sessionId`, and is the one to load later. */
export interface Status {
  sessionId: string;
  chatId: string;
  trusted: boolean;
  mode: "plan" | "manual" | "accept-edits" | "auto" | "bypass";
  bypassEndsAt: string | null;
  sandbox: "read-only" | "workspace-write" | "full-access";
}

/** Replaces `oldText`, which starts at `line` of the proposal's own `oldText`, counted from 1. */
export interface Hunk {
  id: number;
  line: number;
  oldText: string;
  newText: string;
  state: "applied" | "pending" | "rejected";
}

/** Texts have LF endings and no byte-order mark. `oldText` is null for a new file. */
export interface Proposal {
  id: string;
  path: string;
  messageId: string;
  toolCallId: string;
  reasons: Array<string>;
  state: "applied" | "conflict" | "partial" | "pending" | "rejected";
  oldText: string | null;
  newText: string;
  hunks: Array<Hunk>;
}

/** `waiting` says that the agent cannot go on until none is pending. */
export interface Proposals {
  sessionId: string;
  proposals: Array<Proposal>;
  waiting: boolean;
}

/** Without `hunks`, it covers all that are pending. */
export interface Decision {
  id: string;
  accept: boolean;
  hunks?: Array<number> | null;
  note?: string;
}

export interface Decide {
  sessionId: string;
  decisions: Array<Decision>;
}

export interface SentMessage {
  id: string;
  text: string;
  at: string | null;
}

export interface SentMessages {
  messages: Array<SentMessage>;
}

/** To just before the message was sent. */
export interface Rewind {
  sessionId: string;
  messageId: string;
  what: "both" | "chat" | "files";
}

export interface FileChange {
  path: string;
  action: "merge" | "recreate" | "remove" | "restore";
  diff: string;
}

export interface LeftAlone {
  path: string;
  reason: string;
}

/** `messages` counts the person's that leave the chat, or return to it. */
export interface RewindReport {
  messages: number;
  files: Array<FileChange>;
  conflicts: Array<LeftAlone>;
  uncovered: Array<LeftAlone>;
  notes: Array<string>;
}

/** The person saved this file, so a command that is running did not write it. */
export interface Saved {
  sessionId: string;
  path: string;
}

export type Empty = Record<string, never>;

export interface Search {
  cwd: string | null;
  query?: string;
  archived?: boolean;
}

/** `problem` says why it cannot be opened. */
export interface Chat {
  id: string;
  title: string;
  updated: string;
  messages: number;
  archived: boolean;
  problem: string | null;
}

export interface Chats {
  chats: Array<Chat>;
}

export interface Rename {
  cwd: string | null;
  chatId: string;
  title: string;
}

export interface Archive {
  cwd: string | null;
  chatId: string;
  archived?: boolean;
}

export interface OfChat {
  cwd: string | null;
  chatId: string;
}

/** `cwd` is null for the chats of windows with no folder. */
export interface InFolder {
  cwd: string | null;
}

export interface Cleared {
  deleted: number;
}

export type Params = Record<string, never>;

export interface Person {
  email: string;
  plan: string | null;
  team: string | null;
}

export interface Wallet {
  allowance: string;
  used: string;
  held: string;
  credits: string;
  available: string;
  resetsAt: string | null;
}

/** `providers` names those with an own key. */
export interface Account {
  state: "offline" | "signed_in" | "signed_out";
  gateway: string;
  providers: Array<string>;
  person?: Person | null;
  wallet?: Wallet | null;
  problem?: string | null;
}

/** `key` goes with the method "key". With `provider`, it is an own key for that provider. */
export interface SignIn {
  method: "browser" | "device" | "key";
  url?: string | null;
  key?: string;
  provider?: string | null;
}

export interface SignOut {
  provider?: string | null;
}

/** Only what differs from the last notification. */
export interface ProposalsChanged {
  sessionId: string;
  changed: Array<Proposal>;
  removed: Array<string>;
  waiting: boolean;
}

/** For the client to open, and the code to enter there, if any. */
export interface SignInPage {
  url: string;
  code: string | null;
}

/** In `initialize`. A client that sends it gets the notifications, and its own messages with their ids. */
export interface ClientMeta {
  proposals?: boolean;
}

/** In the answer to `initialize`. */
export interface AgentMeta {
  version: number;
}

/** In `session/new`, `load` and `resume`. `trusted` replaces the bridge's own list for this session. */
export interface SessionMeta {
  trusted?: boolean | null;
  noFolder?: boolean;
  sandbox?: "read-only" | "workspace-write" | "full-access";
}

/** On tool calls and their updates. `output` is the next piece of a running command's. */
export interface ToolMeta {
  command?: string | null;
  folder?: string | null;
  sandbox?: string | null;
  timeLimit?: number | null;
  output?: string | null;
  seconds?: number | null;
  error?: string | null;
}

/** On `session/request_permission`. */
export interface PermissionMeta {
  reasons: Array<string>;
}

/** On the answer to `session/request_permission`. The model reads the note with a rejection. */
export interface AnswerMeta {
  note?: string;
}

/** On `usage_update`: the chat's cost so far. */
export interface UsageMeta {
  credits: string | null;
}
