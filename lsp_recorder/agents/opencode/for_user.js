// A project's own copy of this plugin comes first: with both, each event would be sent twice.
const hasOwn = (folder) =>
  Boolean(folder) && (existsSync(`${folder}/.opencode/plugins/lsp-recorder.js`) || hasOwn(folder.slice(0, folder.lastIndexOf("/"))))

export default {
  id: "lsp-recorder-global",
  server: async (given) => (hasOwn(given.directory) ? {} : version1(given)),
  setup: async (context) => (hasOwn(context.location?.directory) ? undefined : version2(context)),
}
