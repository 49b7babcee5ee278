// It only starts the server. Hovers, lenses, diagnostics and actions all come from there.
const { window, workspace } = require("vscode")
const { LanguageClient } = require("vscode-languageclient/node")

let client

exports.activate = () => {
  const server = { command: workspace.getConfiguration("lsp-recorder").get("path"), args: ["lsp"] }
  client = new LanguageClient("lsp-recorder", server, { documentSelector: [{ scheme: "file" }] })
  return client.start().catch(() => {
    window.showErrorMessage(`Could not start ${server.command}. Install it, or set lsp-recorder.path.`)
  })
}

exports.deactivate = () => client?.stop()
