// The messages between the page and the game, for the type checker. The browser never loads this.
// `src/request.rs` defines the questions and commands, and the rest of `src/` the answers.
// Times are in nanoseconds unless named otherwise.

/**
 * @typedef {{op: "status"}
 *   | {op: "history", range: string}
 *   | {op: "context", context: number}
 *   | {op: "entities"} & Listing
 *   | {op: "past", question: PastQuestion}
 *   | {op: "entity", context: number, id: string}
 *   | {op: "systems"}} Question
 */

/** @typedef {{context: number, with: string[], without: string[], search: string, by: string, offset: number}} Listing */

/**
 * @typedef {{about: "entities", frame: number, listing: Listing}
 *   | {about: "entity", frame: number, entity: Target}
 *   | {about: "changes", frame: number | null, entity: Target, component: string | null, offset: number}
 *   | {about: "frame", frame: number}
 *   | {about: "turn", turn: number, entity: Target | null, offset: number}} PastQuestion
 */

/**
 * A change to an entity. The game answers with the edit that undoes it, or null.
 * @typedef {{op: "destroy", context: number, id: string}
 *   | {op: "add", context: number, id: string, component: string, json: string}
 *   | {op: "set", context: number, id: string, component: string, path: string[], json: string}
 *   | {op: "set_field", context: number, id: string, component: string, path: string[], text: string}
 *   | {op: "remove", context: number, id: string, component: string}} Edit
 */

/**
 * @typedef {Edit
 *   | {op: "example", context: number, component: string}
 *   | {op: "create", context: number}
 *   | {op: "switch", system: string, enabled: boolean}
 *   | {op: "record", follow: Target | null}
 *   | {op: "go_back", frame: number}
 *   | {op: "set_breakpoint", breakpoint: Breakpoint, enabled: boolean}
 *   | {op: "stop_recording" | "discard_recording"}
 *   | {op: "reset_statistics" | "pause" | "step" | "resume"}} Command
 */

/**
 * @typedef {object} Answers
 * @property {Status} status
 * @property {History[]} history
 * @property {Context} context
 * @property {Page} entities
 * @property {Entity | null} entity Null once it is destroyed.
 * @property {System[]} systems The tree, parents first.
 * @property {any} past One of `PastAnswers`.
 */

/**
 * @typedef {object} Status
 * @property {string} program
 * @property {number} frame
 * @property {number[]} frame_times
 * @property {boolean} paused
 * @property {boolean} read_only
 * @property {boolean} is_file Whether there is only a recording, and no game.
 * @property {Recording | null} recording
 * @property {string | null} refusal Why the last recording could not start.
 * @property {Breakpoint[]} breakpoints
 * @property {Hit | null} hit
 * @property {{name: string, entities: number}[]} contexts
 */

/**
 * @typedef {object} History
 * @property {number[]} seconds The game's running time at each sample.
 * @property {number[]} entities
 * @property {{name: string, counts: number[]}[]} components The same span, at fewer samples.
 */

/**
 * @typedef {object} Context
 * @property {number} entities
 * @property {number} entity_bytes
 * @property {ComponentType[]} components
 * @property {{matcher: string, entities: number, bytes: number, first: string[]}[]} groups
 * @property {{trigger: string, active: boolean, entities: number, bytes: number, first: string[]}[]} collectors
 * @property {Index[]} indices
 * @property {{components: string, entities: number}[]} packs
 * @property {{name: string, sent: number, readers: number, unread: number, subscribers: number, undelivered: number}[]} messages
 */

/**
 * @typedef {object} ComponentType
 * @property {string} name
 * @property {string} type_name
 * @property {number} count
 * @property {number} size
 * @property {number} bytes
 * @property {boolean} flag
 * @property {boolean} unique
 * @property {boolean} addable
 */

/**
 * @typedef {object} Index
 * @property {string} name
 * @property {string} kind
 * @property {number} keys
 * @property {number} entities
 * @property {number} bytes
 * @property {boolean} searchable
 */

/**
 * @typedef {object} Page
 * @property {number} total
 * @property {boolean} partial Whether the game had no time to count them all.
 * @property {number} offset
 * @property {number} size The most rows that a page holds.
 * @property {{id: string, more: number, components: {name: string, text: string | null}[]}[]} rows
 * @property {string[]} [components] In the past, the names of those that are recorded.
 */

/** @typedef {{components: Component[], relations_from: Relation[], relations_to: Relation[]}} Entity */
/** @typedef {{component: string, first: string[], count: number, partial: boolean}} Relation */

/**
 * @typedef {object} Component
 * @property {string} name
 * @property {boolean} flag
 * @property {Piece[] | null} text What `Debug` prints.
 * @property {string | null} json
 * @property {Field[]} fields
 * @property {string | null} locked Why it cannot be edited.
 */

/** @typedef {{context: number, id: string}} Target */
/** @typedef {{text: string, target: Target | null}} Piece */
/** @typedef {{path: string[], json: string, target: Target | null}} Field */

/**
 * @typedef {object} System
 * @property {string} id
 * @property {string} name
 * @property {number} depth
 * @property {boolean} feature
 * @property {string[]} notes
 * @property {boolean} enabled
 * @property {number} runs
 * @property {number} last
 * @property {number} mean
 * @property {number} worst
 * @property {number[]} history Its time in each of the last frames.
 * @property {Reaction | null} reaction
 */

/**
 * @typedef {object} Reaction
 * @property {string} trigger
 * @property {number} batch_size
 * @property {Target[]} batch The first of the last batch.
 * @property {number | null} frame When that was delivered.
 * @property {number} lost
 */

/**
 * @typedef {object} Recording
 * @property {boolean} active
 * @property {number} first
 * @property {number} last
 * @property {number} bytes
 * @property {number} memory The limit on those.
 * @property {Target | null} follows
 * @property {string[]} unrecorded
 * @property {string | null} problem Why it stopped by itself.
 * @property {number[]} restorable The frames that the game can go back to.
 * @property {string | null} unrestorable Why there may be none.
 */

/** @typedef {{when: "changed" | "created" | "destroyed", context: number, id?: string | null, component?: string}} Breakpoint */
/** @typedef {Author & {breakpoint: Breakpoint, entity: Target, old: string | null, new: string | null}} Hit */

/**
 * @typedef {object} PastAnswers
 * @property {Page} entities
 * @property {PastComponent[] | null} entity Null while it is not alive.
 * @property {Changes & {components: Record<string, number>, destruction: Destruction | null}} changes
 * @property {Frame} frame
 * @property {Turn} turn
 */

/** @typedef {{name: string, text: Piece[]}} PastComponent */
/** @typedef {{change: Explained, components: PastComponent[]}} Destruction */
/** @typedef {{system: string | null, phase: string}} Author */
/** @typedef {Author & {turn: number, frame: number}} Origin */
/** @typedef {{total: number, offset: number, size: number, rows: Explained[]}} Changes */

/**
 * @typedef {object} Change
 * @property {Origin} origin
 * @property {Target} entity
 * @property {"created" | "destroyed" | "added" | "changed" | "removed"} event
 * @property {string | null} component
 * @property {Piece[] | null} old
 * @property {Piece[] | null} new
 */

/** `causes` is null unless a reactive system had the entity in its batch. @typedef {Change & {causes: Change[] | null}} Explained */

/**
 * @typedef {object} Frame
 * @property {{origin: Origin, reactive: boolean, created: number, destroyed: number, components: Record<string, number>}[]} rows
 * @property {number} more
 */

/** @typedef {Changes & {origin: Origin, reaction: Batch | null}} Turn */
/** @typedef {{trigger: string, batch_size: number, batch: {entity: Target, causes: Change[]}[]}} Batch */

export {};
