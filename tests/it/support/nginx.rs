//! A real nginx, for the tests that put one before a node or a receiver.

use super::Program;

impl Program {
    /// An nginx with these lines in its `http` block. It stays in the foreground, and writes only in its own directory.
    pub fn nginx(http: &str) -> Self {
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off;
                client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
                {http}
            }}"
        );
        let nginx = Self::new("nginx").file("nginx.conf", configuration);
        let prefix = nginx.directory().to_str().unwrap().to_owned();
        nginx.args(["-p", &prefix, "-c", "nginx.conf", "-e", "stderr"])
    }
}

/// Returns the nginx block of a page of the docs, with a test's own value in place of each example.
pub fn documented_nginx(page: &str, replacements: &[(&str, String)]) -> String {
    let (_, rest) = page.split_once("```nginx").unwrap();
    let (block, _) = rest.split_once("```").unwrap();
    let mut block = block.to_owned();
    for (example, actual) in replacements {
        assert!(block.contains(example), "{example}");
        block = block.replace(example, actual);
    }
    block
}
