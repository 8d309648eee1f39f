// The answers of `src/questions/`, by question.

export interface Answers {
  status: Status;
  schema: Schema;
  activity: { counts: [tick: number, entities: number][] };
  census: { total: number; archetypes: Count[]; components: Count[]; players: number[] };
  entities: {
    count: number;
    offset: number;
    columns: { field: string; is_number: boolean }[];
    rows: (Label & { cells: (Cell | null)[] })[];
  };
  entity: {
    absence?: "dead" | "hidden";
    label?: Label;
    owner?: number | null;
    components?: Component[];
    referrers?: { label: Label; field: string; is_child: boolean }[];
    referrer_count?: number;
  };
  records: { count: number; components: Component[] };
  map: {
    count: number;
    bounds: Box | null;
    cell: number | null;
    selected: [number, number] | null;
    points?: [x: number, y: number, group: number, entity: string][];
    legend?: [string | null, number][];
    density?: { bounds: Box; side: number; counts: number[] };
  };
  plot: { ticks: number[]; end: number; series: ([least: number, most: number] | null)[][]; is_complete: boolean };
  last_change: {
    only_keyframes: boolean;
    unchanged_since?: number;
    is_complete?: boolean;
    change?: { from: number; to: number; old: string; new: string; causes: Cause[]; host_edit_before?: number | null };
  };
  messages: { tick: number; count: number; types: Count[]; messages: Message[]; only_inputs: boolean };
  difference: {
    from: number;
    to: number;
    topics: Count[];
    differences: Difference[];
    has_more: boolean;
    is_complete: boolean;
  };
  systems: { tick: number; ticks: number; systems: Record<string, Figures> };
  clients: {
    total: number;
    players: { player: number; owns: number | null; sees: number | null }[];
    network: Network | null;
  };
}

export type Count = [name: string, count: number];
export type Box = [left: number, top: number, right: number, bottom: number];

export interface Status {
  name: string;
  kind: "save" | "replay" | "bundle" | "match";
  start: number;
  end: number;
  keyframes: number[];
  is_cut: boolean;
  has_game: boolean;
  other: Status | null;
  checked?: number;
  problem?: { tick: number; message: string; is_fatal: boolean } | null;
  stills?: number[];
  live?: { ended: string | null };
}

export interface Schema {
  name: string;
  tick_rate: number | null;
  first_differing_hash: number | null;
  components: {
    name: string;
    doc: string;
    is_singleton: boolean;
    is_input: boolean;
    sent_to: "all" | "owner" | null;
    writers: string[];
    fields: string[];
  }[];
  archetypes: string[];
  assets: string[];
  places: { name: string; axes: number }[];
  schedules: Schedule[];
}

export interface Schedule {
  name: string;
  systems: System[];
  edges: { from: string; to: string; through: string[]; is_implied: boolean }[];
}

export interface System {
  name: string;
  doc: string;
  stage: number;
  is_predicted: boolean;
  keys: [key: string, names: string[]][];
}

export interface Figures {
  calls: (number | null)[];
  nanoseconds: number[];
  reasons: Reason[];
}

export interface Reason {
  kind: "message" | "rows" | "read" | "timer" | "busy" | "first" | "content" | "elsewhere" | "requires";
  name?: string;
  count?: number;
  by?: string;
}

export interface Label {
  entity: string;
  archetype: string | null;
  name: string | null;
}

export interface Cell {
  text: string;
  entity?: string;
  asset?: string;
  is_number?: boolean;
}

export interface Part extends Cell {
  name: string;
  path: string;
  type: string;
  doc: string;
  count: number;
  parts: Part[];
}

export interface Component {
  name: string;
  is_enabled: boolean;
  parts: Part[];
}

export interface Message {
  name: string;
  from: string;
  system?: string;
  receivers?: string[];
  clients?: string | null;
  fields: [string, Cell][];
}

export interface Cause {
  by: "system" | "command" | "host" | "content" | "load" | "input" | "relation";
  old: string;
  new: string;
  system?: string;
  player?: number | null;
  received?: Message[];
  received_count?: number;
}

export interface Difference {
  is_value: boolean;
  label: Label | null;
  field: string;
  old: string;
  new: string;
  writers: string[];
}

export interface Network {
  tick_rate: number | null;
  ticks_skipped: number;
  components: { name: string; bytes: number; rate: number | null }[];
  clients: {
    account: string;
    player: number | null;
    address: string;
    round_trips_ms: number[];
    jitter_ms: number;
    loss_down: number;
    loss_up: number;
    rates_down: number[];
    rates_up: number[];
    corrections: number;
    inputs_late: number;
    inputs_refused: number;
  }[];
}
