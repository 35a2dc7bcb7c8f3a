# No prices: DeepSeek's depend on the hour. To see money in reports, copy this Model into your spec and add `prices`.
kind: Model
name: deepseek-flash
description: deepseek-flash on DeepSeek's own API, with DSH's default reasoning effort.
baseUrl: https://api.deepseek.com
model: deepseek-flash
apiKeyEnv: DEEPSEEK_API_KEY
searchUrl: https://api.deepseek.com/anthropic/v1
thinking: high
maxTokens: 32768
