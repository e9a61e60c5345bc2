const MODEL = 'claude-sonnet-4-5';

/** Points OpenCode and Copilot CLI at Claude Code's scripted model, and at nothing else. */
export function presetVariables(url: string): Record<string, string> {
  const provider = { anthropic: { options: { baseURL: `${url}/v1`, apiKey: 'scripted' } } };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ model: `anthropic/${MODEL}`, provider }),
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    // OpenCode would install its plugin library in each new home.
    npm_config_registry: url,
    COPILOT_PROVIDER_TYPE: 'anthropic',
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: 'scripted',
    COPILOT_MODEL: MODEL,
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
  };
}
