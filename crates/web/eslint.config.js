// It is run from the folder above, so that it reaches the panes in inspect/page too.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, BUILT: "readonly" } } },
  { files: ["web/browser/*", "web/build.js"], languageOptions: { globals: globals.node } },
];
