//! Makes one request: HTTP, git or a browser.
