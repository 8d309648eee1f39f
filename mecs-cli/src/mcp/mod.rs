//! The MCP server. Every call reads the files anew, and none leaves the project's folders.

mod questions;
mod tools;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::answer::{Failure, Result};
use crate::project::Folders;
use tools::Tool;

const INSTRUCTIONS: &str = "\
Reads and edits one MECS project: a schema in TOML, which generates Rust, and its content. Start \
with `list` and `show`; `json_schema` has the keys of each kind. An edit is checked first, and a \
refused one changes nothing and returns the diagnostics. Comments and order are kept. Paths \
start at the project's folder.";

pub fn serve(folders: Folders) -> Result<()> {
    let server = Server {
        folders,
        tools: tools::all(),
    };
    let failed = |error: &dyn std::fmt::Display| Failure::refusal(format!("MCP: {error}"));
    // One thread, and no call awaits, so edits never overlap.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build();
    let runtime = runtime.map_err(|error| failed(&error))?;
    let outcome = runtime.block_on(async {
        let running = server.serve(rmcp::transport::stdio()).await;
        let ended = running.map_err(|error| failed(&error))?.waiting().await;
        ended.map(drop).map_err(|error| failed(&error))
    });
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    outcome
}

struct Server {
    folders: Folders,
    tools: Vec<Tool>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mecs", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let descriptions = self.tools.iter().map(|tool| tool.description.clone());
        Ok(ListToolsResult::with_all_items(descriptions.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let name = &request.name;
        let tool = self
            .tools
            .iter()
            .find(|tool| tool.description.name == *name);
        let unknown = || ErrorData::invalid_params(format!("there is no tool {name:?}"), None);
        let arguments = request.arguments.unwrap_or_default().into();
        let result = match (tool.ok_or_else(unknown)?.run)(arguments, &self.folders) {
            Ok(answer) => CallToolResult::structured(answer),
            Err(failure) => CallToolResult::structured_error(serde_json::json!(failure)),
        };
        Ok(result.into())
    }
}
