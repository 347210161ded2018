/** @import { Wasm } from "./wasm.js" */

/** The scene's text as elements, so that its buttons are real ones with focus and names. */
export class Labels {
  #parent;
  #onAction;
  #family;
  #ruler = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  /**
   * A button keeps its element, and so its focus, wherever it moves in the list.
   * @type {Map<string, {element: HTMLElement, look: string}>}
   */
  #shown = new Map();
  /** @type {Set<string>} */
  #drawn = new Set();

  /**
   * @param {HTMLElement} parent
   * @param {(action: number) => void} onAction
   */
  constructor(parent, onAction) {
    this.#parent = parent;
    this.#onAction = onAction;
    this.#family = getComputedStyle(parent).fontFamily;
  }

  /** Removes what has not been drawn since the last call. */
  sweep() {
    for (const [key, { element }] of this.#shown) {
      if (!this.#drawn.has(key)) {
        element.remove();
        this.#shown.delete(key);
      }
    }
    this.#drawn.clear();
  }

  /** @param {number} action */
  #next(action) {
    const key = action ? `button ${action}` : `text ${this.#drawn.size}`;
    this.#drawn.add(key);
    let label = this.#shown.get(key);
    if (!label) {
      const element = document.createElement(action ? "button" : "div");
      element.onclick = () => this.#onAction(action);
      label = { element: this.#parent.appendChild(element), look: "" };
      this.#shown.set(key, label);
    }
    return label;
  }

  /**
   * @param {Wasm} wasm
   * @returns {Record<string, (...values: number[]) => unknown>}
   */
  imports(wasm) {
    /** @type {(size: number, bold: number) => string} */
    const font = (size, bold) => `${bold ? 600 : 400} ${size}px ${this.#family}`;
    return {
      dw_shell_text_width: (text, size, bold) => {
        this.#ruler.font = font(size, bold);
        return this.#ruler.measureText(wasm.text(text)).width;
      },

      js_label: (x, y, width, height, inset, size, bold, color, action, lit, name, address) => {
        const label = this.#next(action);
        const text = wasm.text(address);
        const style = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px;
          padding-left: ${inset}px; font: ${font(size, bold)}; line-height: ${height}px;
          color: #${(color >>> 0).toString(16).padStart(8, "0")}`;
        if (label.look === style + text) return;
        label.look = style + text;
        label.element.style.cssText = style;
        label.element.textContent = text;
        if (action) {
          label.element.setAttribute("aria-label", wasm.text(name));
          label.element.setAttribute("aria-current", String(Boolean(lit)));
        }
      },
    };
  }
}
