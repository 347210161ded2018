/** @import { Wasm } from "./wasm.js" */

/** The values of dw_stream, which are also the texture units. */
const [DEPTH, COLOR] = [0, 1];
/** The values of dw_gpu_mode. */
const [POINTS, OVERLAY] = [0, 2];

/** The dw_gpu_ calls of scene/shell.h, on WebGL 2. */
export class Gpu {
  #gl;
  #textures;
  /** @type {WebGLProgram[]} */
  #programs = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false });
    if (!gl) throw new Error("this browser has no WebGL 2");
    this.#gl = gl;
    this.#textures = [DEPTH, COLOR].map((stream) => {
      const texture = gl.createTexture();
      const filter = stream === COLOR ? gl.LINEAR : gl.NEAREST;
      gl.activeTexture(gl.TEXTURE0 + stream);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
      return texture;
    });
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** @param {TexImageSource} color */
  uploadLossy(color) {
    const gl = this.#gl;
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
    gl.uniform1i(gl.getUniformLocation(program, "depth_image"), DEPTH);
    gl.uniform1i(gl.getUniformLocation(program, "color_image"), COLOR);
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

      dw_gpu_upload: (stream, width, height, address) => {
        const count = width * height;
        const bytes = wasm.bytes(address, count * (stream === DEPTH ? 2 : 3));
        const [stored, format, type] =
          stream === DEPTH
            ? [gl.R16UI, gl.RED_INTEGER, gl.UNSIGNED_SHORT]
            : [gl.RGB8, gl.RGB, gl.UNSIGNED_BYTE];
        const pixels =
          stream === DEPTH ? new Uint16Array(bytes.buffer, bytes.byteOffset, count) : bytes;
        gl.activeTexture(gl.TEXTURE0 + stream);
        gl.texImage2D(gl.TEXTURE_2D, 0, stored, width, height, 0, format, type, pixels);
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
          this.#textures[COLOR],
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
