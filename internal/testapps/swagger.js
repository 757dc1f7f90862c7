// Replaces the package's settings, which load an API and a badge from the internet.
window.onload = () => SwaggerUIBundle({ url: "/openapi.json", dom_id: "#swagger-ui", validatorUrl: null, deepLinking: true });
