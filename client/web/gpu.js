/** @import { Wasm } from "./wasm.js" */

/** By the values of dw_texture, which are also the texture units. */
const TEXTURES = /** @type {const} */ ([
  ["depth_image", "R16UI", "RED_INTEGER", "UNSIGNED_SHORT", Uint16Array, 1],
  ["color_image", "RGB8", "RGB", "UNSIGNED_BYTE", Uint8Array, 3],
  ["gray_image", "R8", "RED", "UNSIGNED_BYTE", Uint8Array, 1],
  ["ray_image", "R32F", "RED", "FLOAT", Float32Array, 1],
]);
const COLOR = 1;
/** The values of dw_gpu_mode. */
const [POINTS, OVERLAY] = [0, 2];

/** The dw_gpu_ calls of scene/shell.h, on WebGL 2. */
export class Gpu {
  #gl;
  /** Of each camera. @type {WebGLTexture[][]} */
  #textures = [];
  #selected = 0;
  /** @type {WebGLProgram[]} */
  #programs = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false });
    if (!gl) throw new Error("this browser has no WebGL 2");
    this.#gl = gl;
    this.#select(0);
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** @param {number} camera */
  #select(camera) {
    const gl = this.#gl;
    const fresh = !this.#textures[camera];
    this.#textures[camera] ??= TEXTURES.map(() => gl.createTexture());
    this.#selected = camera;
    TEXTURES.forEach(([, , , type], unit) => {
      const filter = type === "UNSIGNED_BYTE" ? gl.LINEAR : gl.NEAREST;
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, this.#textures[camera][unit]);
      if (!fresh) return;
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    });
  }

  /**
   * @param {number} camera
   * @param {TexImageSource} color
   */
  uploadLossy(camera, color) {
    const gl = this.#gl;
    this.#select(camera);
    gl.activeTexture(gl.TEXTURE0 + COLOR);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, color);
  }

  /**
   * @param {string} vertex
   * @param {string} fragment
   */
  #link(vertex, fragment) {
    const gl = this.#gl;
    const program = gl.createProgram();
    const shaders = [vertex, fragment].map((source, i) => {
      const shader = /** @type {WebGLShader} */ (
        gl.createShader(i ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER)
      );
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return shader;
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = shaders.map((shader) => gl.getShaderInfoLog(shader)).join("");
      throw new Error(`the GPU refused a shader: ${logs || gl.getProgramInfoLog(program)}`);
    }
    gl.useProgram(program);
    TEXTURES.forEach(([name], unit) => gl.uniform1i(gl.getUniformLocation(program, name), unit));
    return this.#programs.push(program);
  }

  /**
   * @param {Wasm} wasm
   * @returns {Record<string, (...values: number[]) => unknown>}
   */
  imports(wasm) {
    const gl = this.#gl;
    return {
      dw_gpu_program: (prelude, vertex, fragment) =>
        this.#link(
          wasm.text(prelude) + wasm.text(vertex),
          wasm.text(prelude) + wasm.text(fragment),
        ),

      dw_gpu_select: (camera) => this.#select(camera),

      dw_gpu_upload: (unit, width, height, address) => {
        const [, stored, format, type, Samples, channels] = TEXTURES[unit];
        const buffer = /** @type {ArrayBuffer} */ (wasm.bytes(address, 0).buffer);
        const pixels = new Samples(buffer, address, width * height * channels);
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.texImage2D(gl.TEXTURE_2D, 0, gl[stored], width, height, 0, gl[format], gl[type], pixels);
      },

      dw_gpu_download_color: (width, height, address) => {
        const framebuffer = gl.createFramebuffer();
        const target = gl.READ_FRAMEBUFFER;
        const rgba = wasm.bytes(address, width * height * 4);
        gl.bindFramebuffer(target, framebuffer);
        gl.framebufferTexture2D(
          target,
          gl.COLOR_ATTACHMENT0,
          gl.TEXTURE_2D,
          this.#textures[this.#selected][COLOR],
          0,
        );
        gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
        gl.deleteFramebuffer(framebuffer);
      },

      dw_gpu_clear: (red, green, blue) => {
        gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
        gl.clearColor(red, green, blue, 1);
        gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
      },

      dw_gpu_draw: (program, mode, vertices, uniforms, size) => {
        gl.useProgram(this.#programs[program - 1]);
        gl.enable(mode === OVERLAY ? gl.BLEND : gl.DEPTH_TEST);
        gl.disable(mode === OVERLAY ? gl.DEPTH_TEST : gl.BLEND);
        gl.bufferData(gl.UNIFORM_BUFFER, wasm.bytes(uniforms, size), gl.STREAM_DRAW);
        gl.drawArrays(mode === POINTS ? gl.POINTS : gl.TRIANGLES, 0, vertices);
      },
    };
  }
}
