// @ts-check
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { files: ["examples/*.mjs", "tests/**/*.cjs"], languageOptions: { globals: globals.node } },
  { files: ["src/web/assets/*.js"], languageOptions: { globals: globals.browser, sourceType: "script" } },
];
