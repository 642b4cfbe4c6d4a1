//! A server of the Model Context Protocol, through which an agent searches, lists and reads one corpus.
//!
//! `tools` says what the agent may ask, and answers it. This file carries that over the protocol's two transports.

mod tools;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use pgtrawl_pipeline::reader::Reader;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use tools::CallError;

const MAX_REQUEST_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub enum McpError {
    #[error("no MCP session began on standard input ({0}); register this command in an MCP client, which starts it")]
    Handshake(Box<ServerInitializeError>),
    #[error("the MCP server failed: {0}; start it again, and report this if it comes back")]
    Crashed(#[from] tokio::task::JoinError),
}

/// Answers on standard input and output until the client closes them.
pub async fn serve_stdio(reader: Reader) -> Result<(), McpError> {
    let session = Server(reader).serve(rmcp::transport::stdio()).await;
    session.map_err(|error| McpError::Handshake(error.into()))?.waiting().await?;
    Ok(())
}

/// Answers one HTTP request. No session is kept, so any server of a fleet may get the next one.
///
/// The caller has checked the request's key or its `Host`.
pub async fn answer_http(reader: Reader, request: Request) -> Response {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES)
        .disable_allowed_hosts()
        .enforce_origin_validation();
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Server(reader.clone())), sessions, config);
    service.handle(request).await.map(Body::new)
}

struct Server(Reader);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pgtrawl", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions(self.0.corpus()))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::descriptions()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        match tools::call(&self.0, &request.name, request.arguments.unwrap_or_default().into()).await {
            Ok(answer) => Ok(CallToolResult::structured(answer).into()),
            Err(error @ CallError::UnknownTool) => Err(ErrorData::invalid_params(error.to_string(), None)),
            // As a result, so that the model reads it and can try otherwise.
            Err(error) => Ok(CallToolResult::error(vec![ContentBlock::text(error.to_string())]).into()),
        }
    }
}
