/** A thread of a Camera in a browser. */
import { serve } from "./thread.js";

const hear = serve(
  ({ url }) => new WebSocket(url, "depthwire"),
  (message, transfer) => postMessage(message, { transfer }),
);
onmessage = ({ data }) => hear(data);

// The Camera hears of errors, but not of rejections.
onunhandledrejection = ({ reason }) => reportError(reason);
