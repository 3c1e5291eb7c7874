// Input, timing and drawing. The rules are in snake.wasm.

/**
 * The functions of src/exports.rs.
 * @typedef {object} Game
 * @property {() => number} snake_side
 * @property {(seed: bigint) => void} snake_start
 * @property {(heading: number) => void} snake_turn
 * @property {() => void} snake_step
 * @property {() => number} snake_score
 * @property {() => number} snake_is_over
 * @property {(fromHead: number) => number} snake_part
 * @property {() => number} snake_apple
 */
/** @typedef {{ x: number, y: number }} Point */

const STEP_MILLISECONDS = 130;
/** The width of the wall, in cells. */
const WALL = 0.25;
/** Clockwise from the top, like `Heading`. */
const KEYS = [
  ["ArrowUp", "KeyW"],
  ["ArrowRight", "KeyD"],
  ["ArrowDown", "KeyS"],
  ["ArrowLeft", "KeyA"],
];

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const score = /** @type {HTMLElement} */ (document.querySelector("#score"));
const message = /** @type {HTMLElement} */ (document.querySelector("#message"));

async function load() {
  const response = await fetch("snake.wasm");
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer());
  return /** @type {Game} */ (/** @type {unknown} */ (instance.exports));
}

const game = await load().catch((error) => {
  message.textContent = `Cannot load snake.wasm (${error.message}). Run examples/snake/build first.`;
  throw error;
});
const side = game.snake_side();
/** Set while the snake is moving. @type {number | undefined} */
let timer;

/** The centre of a cell. @param {number} cell @returns {Point} */
function centreOf(cell) {
  return { x: (cell % (side + 2)) - 0.5, y: Math.floor(cell / (side + 2)) - 0.5 };
}

/** @param {Point} centre @param {number} radius @param {string} colour */
function disc({ x, y }, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function drawBoard() {
  const scale = canvas.width / (side + 2 * WALL);
  pen.setTransform(scale, 0, 0, scale, WALL * scale, WALL * scale);
  pen.fillStyle = "#39416b";
  pen.fillRect(-WALL, -WALL, side + 2 * WALL, side + 2 * WALL);
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++) {
      pen.fillStyle = (x + y) % 2 ? "#212641" : "#262c4a";
      pen.fillRect(x, y, 1, 1);
    }
  }
}

function drawSnake() {
  const parts = [];
  for (let cell; (cell = game.snake_part(parts.length)) >= 0; ) parts.push(centreOf(cell));
  const [head, neck] = parts;
  const ahead = { x: head.x - neck.x, y: head.y - neck.y };
  if (game.snake_is_over()) {
    // The head is inside what it hit. Show it just touching.
    head.x -= 0.8 * ahead.x;
    head.y -= 0.8 * ahead.y;
  }
  pen.strokeStyle = game.snake_is_over() ? "#a3abd1" : "#45d68f";
  pen.lineWidth = 0.76;
  pen.lineCap = pen.lineJoin = "round";
  pen.beginPath();
  for (const { x, y } of parts) pen.lineTo(x, y);
  pen.stroke();
  for (const aside of [-0.17, 0.17]) {
    disc({ x: head.x + aside * ahead.y, y: head.y + aside * ahead.x }, 0.09, "#15182b");
  }
}

function draw() {
  drawBoard();
  if (game.snake_apple() >= 0) disc(centreOf(game.snake_apple()), 0.36, "#f2506e");
  drawSnake();
  score.textContent = String(game.snake_score());
}

/** `?seed=7` in the address gives the same apples each time. */
function start() {
  const seed = new URLSearchParams(location.search).get("seed") ?? "";
  game.snake_start(BigInt(/^\d+$/.test(seed) ? seed : Date.now()));
  message.textContent = "Steer with the arrow keys or WASD, or tap beside the snake's head.";
  draw();
}

/** @param {string} text */
function stop(text) {
  clearInterval(timer);
  timer = undefined;
  message.textContent = text;
}

function step() {
  game.snake_step();
  draw();
  if (game.snake_is_over()) stop("Game over. Press Space or tap to play again.");
}

/** @param {number} heading */
function steer(heading) {
  if (game.snake_is_over()) return;
  game.snake_turn(heading);
  timer ??= setInterval(step, STEP_MILLISECONDS);
  message.textContent = "Space pauses.";
}

function pause() {
  if (timer !== undefined) stop("Paused. Steer to go on.");
}

addEventListener("keydown", (event) => {
  const heading = KEYS.findIndex((keys) => keys.includes(event.code));
  if (event.ctrlKey || event.metaKey || event.altKey || (heading < 0 && event.code !== "Space")) return;
  event.preventDefault();
  if (heading >= 0) steer(heading);
  else if (game.snake_is_over()) start();
  else pause();
});

canvas.addEventListener("pointerdown", (event) => {
  if (game.snake_is_over()) return start();
  const [head, neck] = [0, 1].map((at) => centreOf(game.snake_part(at)));
  /** @param {number} pixels */
  const inCells = (pixels) => (pixels / canvas.clientWidth) * (side + 2 * WALL) - WALL;
  if (head.y === neck.y) steer(inCells(event.offsetY) < head.y ? 0 : 2);
  else steer(inCells(event.offsetX) < head.x ? 3 : 1);
});

addEventListener("blur", pause);
start();
