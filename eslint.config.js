import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    files: ["client/web/**", "client/js/**", "examples/**"],
    languageOptions: { globals: globals.browser },
  },
  // These run in Node, and hand functions to a page.
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
