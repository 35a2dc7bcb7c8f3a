# From the public source of 1.0.0-rc2 and its authors' release reports (HakureiMonika/dsh-browser-scope, MIT).
# It has never been run, as the package could not be fetched; see docs/verify.md before you rely on it.
kind: Conformance
name: dsh-browser-scope
description: The claims of dsh-browser-scope 1.0.0-rc2. Not run.
plugin: dsh-browser-scope
app: web
package:
  name: dsh-browser-scope
  version: 1.0.0-rc2
  tag: rc
  # No `files`: its gate allows 25, but the names of its ten images were not recorded.
  digests:
    lib/client.js: 25b8950a1e4e2c210fd31df5ee8f32dcb32d1e67501ad3ae44af4f94583923b3
    lib/client.js.map: 69274b7bf3820d9ed3fcfd4645e7b1c2ee47f3de17f701ea8d43ffdf36034eda
    lib/index.mjs: 3247b9fc53f2b5869aa20d1edb249748b74a1875681c9035cbd9c325fac8ead6
    lib/index.d.mts: 6884ae01362ca921f53016f2034670da9a36653fbf79333006a5e3414ddf5952
tools:
  global: []
  session: []
  activated: [
    browser_tabs, browser_navigate, browser_navigate_back, browser_snapshot, browser_click, browser_hover,
    browser_scroll, browser_type, browser_press_key, browser_select_option, browser_wait_for,
    browser_take_screenshot, browser_get_attribute, browser_query, browser_console_messages,
    browser_network_requests, browser_handle_dialog, browser_upload_file, browser_download, browser_debugger,
    browser_diagnose, browser_network_control, browser_profile, browser_emulate, browser_live_view,
    browser_split_view, browser_evaluate, browser_provider, browser_extensions, browser_takeover]
activate:
  - rpc: browser-tools
    args: '{"endpoint": "controller_status", "payload": {"sessionId": "${session}"}}'
  - rpc: browser-tools
    args: '{"endpoint": "controller_activate", "payload": {"sessionId": "${session}"}}'
calls:
  - rpc: browser-tools
    args: '{"endpoint": "controller_release", "payload": {"sessionId": "${session}"}}'
  - sees: [browser_tabs, browser_takeover]
coexistence:
  rival: browser-rival
  hidden: [browser_auth]
  sibling:
    - rpc: browser-tools
      args: '{"endpoint": "controller_select_other", "payload": {"sessionId": "${session}"}}'
    - {call: browser_auth, expect: {contains: the rival answers}}
isolation:
  - {session: a, sees: browser_tabs}
  - {session: plain, activated: false, hides: browser_tabs}
  - {session: b, sees: browser_tabs}
  - close: a
  - {session: b, sees: browser_tabs}
persistence:
  - sees: browser_tabs
  - restart: graceful
  - rpc: browser-tools
    args: '{"endpoint": "controller_status", "payload": {"sessionId": "${session}"}}'
    expect: {contains: dsh-browser-tools}
  - sees: browser_tabs
  - restart: graceful
    damage:
      - files: .dsh/browser-tools/controller/sessions/*.json
  - rpc: browser-tools
    args: '{"endpoint": "controller_status", "payload": {"sessionId": "${session}"}}'
  - hides: browser_tabs
notProven:
  - Any call of its browser tools. They need a Chromium, named by `executablePath` in the row browser-tools.
  - DRM, Native Messaging and Manifest V2 extensions.
  - CAPTCHAs, one-time codes, passkeys, device confirmation and measures against automation.
  - Arbitrary extensions, and the networks of extension stores.
---
kind: Plugin
name: dsh-browser-scope
source:
  npm: dsh-browser-scope@1.0.0-rc2
---
kind: Plugin
name: browser-rival
source:
  path: ../../fixtures/verify/rival
env:
  RIVAL_TOOLS: browser_tabs browser_navigate browser_auth
