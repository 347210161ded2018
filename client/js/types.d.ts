/** Depth and colour from a depthwire server. */

export interface Options {
  /** Takes the place of the link's. */
  token?: string;
  /**
   * One of a rig's cameras; by default the one that the link names, if any. With an entry of the
   * rig's list, each frame's `pose` leads to the rig's world.
   */
  camera?: string | RigCamera;
  /** "exact" by default. */
  profile?: Profile;
  /** All that there are by default. */
  streams?: Stream[];
  /** Warps depth into the colour camera's view. */
  registered?: boolean;
  /** Gives each frame that has depth its `points`. */
  points?: boolean;
  /** A slow reader gets a queue, where by default it skips to the newest frame. */
  complete?: boolean;
  /** A server that is not there at the start is waited for, and is no error. */
  wait?: boolean;
  /** Called during `read`, with a `dw_notice` of depthwire.h and a line for people. */
  onNotice?: (code: number, text: string) => void;
}

export type Profile = "exact" | "live" | "thin" | "classic";
export type Stream = "depth" | "color" | "infrared" | "confidence";

/** Rows run from top to bottom, with no padding between them. */
export interface Image<Samples> {
  width: number;
  height: number;
  data: Samples;
  /** Whether a filter or codec has left every sample as the sensor gave it. */
  exact: boolean;
}

/** In pixels of the depth image. Whole coordinates are the middles of pixels. */
export interface Lens {
  fx: number;
  fy: number;
  cx: number;
  cy: number;
  /** The model and its coefficients, as in camera.json. */
  distortion: { model: string; coefficients: number[] };
  /** The source does not state its lens, so these are typical values. */
  assumed: boolean;
}

/** Images taken at about the same time. Any but one of them may be missing. */
export interface Frame {
  sequence: number;
  /** How many frames this reader missed just before this one. */
  skipped: number;
  /** From `view --browser`: its place on the timeline, from 0, and that timeline's length. */
  index?: number;
  frameCount?: number;
  /** Seconds on the sensor's clock. */
  deviceTime: number;
  /** Unix time at capture, in seconds, if the source says. */
  hostTime?: number;
  /** Millimetres along the camera's axis; 0 where there is no reading. */
  depth?: Image<Uint16Array<ArrayBuffer>>;
  /** Red, green and blue for each pixel. */
  color?: Image<Uint8Array<ArrayBuffer>>;
  infrared?: Image<Uint8Array<ArrayBuffer>>;
  confidence?: Image<Uint8Array<ArrayBuffer>>;
  /** Of `depth`, if the source has one. */
  lens?: Lens;
  /** x (right), y (down) and z (forward) in metres for each depth pixel; NaN for no reading. */
  points?: Float32Array<ArrayBuffer>;
  /** From `points` to the world, if the source says: a 4 by 4 matrix by rows, in metres. */
  pose?: number[];
  /** Optional: empties the arrays, so that later frames can use their memory. */
  release(): void;
}

/** Without a camera's name, a rig gives an Error whose `status` is 14 and which has `cameras`. */
export interface RigCamera {
  name: string;
  /** From the device to the rig's world: a 4 by 4 matrix by rows, in metres. */
  pose?: number[];
}

/** Leaving a `for await` loop closes the camera. */
export interface Camera extends AsyncIterable<Frame> {
  /**
   * The next frame, or null once the stream has ended or is closed. A lost connection is made
   * again. Any other failure is thrown as an Error, whose `status` is a `dw_status` of depthwire.h.
   */
  read(): Promise<Frame | null>;
  /** Changes the profile of the frames to come. */
  choose(profile: Profile): void;
  /** Turns a Kinect's motor. */
  tilt(degrees: number): void;
  /**
   * These two steer the timeline of `view --browser`. The frame that is sought comes even while
   * paused. After either, the end of the recording pauses it, and does not end the stream.
   */
  seek(index: number): void;
  pause(paused?: boolean): void;
  close(): void;
}

/**
 * Starts to connect to either of the links that `depthwire serve` prints. Throws a TypeError for
 * what is no link, or for an option that does not exist.
 */
export function connect(link: string, options?: Options): Camera;
