// Probot verifies and parses each delivery. Nothing is stored.
export default (app) => {
  app.on("pull_request.opened", async () => {});
};
