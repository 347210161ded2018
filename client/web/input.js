/** @import { Wasm } from "./wasm.js" */

import { isHalted } from "./session.js";

const PIXELS_PER_NOTCH = 100;
const LINES_PER_NOTCH = 3;
/** A touchpad's pinch comes as a wheel with Ctrl, in much smaller steps. */
const PINCH_GAIN = 8;
/** How long the distance stays where a finger was lifted. */
const LINGER_MS = 1500;

/**
 * Passes the browser's events on to scene/input.h.
 * @param {HTMLCanvasElement} canvas
 * @param {Wasm} wasm
 * @param {number} viewer
 * @param {() => void} redraw
 */
export function listen(canvas, wasm, viewer, redraw) {
  const { c } = wasm;
  let lingering = 0;
  const leave = () => {
    c.dw_input_leave(viewer);
    redraw();
  };

  canvas.onpointerdown = (event) => {
    clearTimeout(lingering);
    canvas.setPointerCapture(event.pointerId);
    const pans = event.button !== 0 || event.shiftKey;
    c.dw_input_press(viewer, event.pointerId, event.clientX, event.clientY, pans);
    redraw();
  };
  window.onpointermove = (event) => {
    c.dw_input_move(viewer, event.pointerId, event.clientX, event.clientY);
    redraw();
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    c.dw_input_release(viewer, event.pointerId);
    redraw();
  };
  document.body.onpointerleave = (event) => {
    clearTimeout(lingering);
    lingering = setTimeout(leave, event.pointerType === "touch" ? LINGER_MS : 0);
  };
  canvas.oncontextmenu = (event) => event.preventDefault();

  /** @param {WheelEvent} event */
  const turnWheel = (event) => {
    event.preventDefault();
    const notches = -event.deltaY / (event.deltaMode ? LINES_PER_NOTCH : PIXELS_PER_NOTCH);
    c.dw_input_wheel(viewer, event.ctrlKey ? notches * PINCH_GAIN : notches);
    redraw();
  };
  window.addEventListener("wheel", turnWheel, { passive: false });
  // Safari's pinch.
  window.addEventListener("gesturestart", (event) => event.preventDefault());

  window.onkeydown = (event) => {
    // AltGr, which types [ and ] on many keyboards, comes as Ctrl with Alt.
    const shortcut = event.metaKey || (event.ctrlKey && !event.altKey);
    const history = event.altKey && event.key.length > 1;
    if (shortcut || history || isHalted()) return;
    if (wasm.call("dw_input_key", viewer, event.key, event.shiftKey, event.repeat)) {
      event.preventDefault();
      redraw();
    }
  };
  // Space always pauses. It is Enter that presses the button that has the focus.
  window.onkeyup = (event) => {
    if (event.key === " " && !isHalted()) event.preventDefault();
  };
}
