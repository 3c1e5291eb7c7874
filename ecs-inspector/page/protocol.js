// The messages between the page and the game, for the type checker. The browser never loads this.
// `src/request.rs` defines the questions and commands, and the rest of `src/` the answers.
// Times are in nanoseconds unless named otherwise.

/**
 * @typedef {{op: "status"}
 *   | {op: "history", range: string}
 *   | {op: "context", context: number}
 *   | {op: "entities", context: number, with: string[], without: string[], search: string, by: string, offset: number}
 *   | {op: "entity", context: number, id: string}
 *   | {op: "systems"}} Question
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
 */

/**
 * @typedef {object} Status
 * @property {string} program
 * @property {number} frame
 * @property {number[]} frame_times
 * @property {boolean} paused
 * @property {boolean} read_only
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
 */

/** @typedef {{components: Component[]}} Entity */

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

export {};
