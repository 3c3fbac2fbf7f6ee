// Stands in for Slack: prints its address, and then each notice that it is sent.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  console.log((await json(request)).text);
  response.end("ok");
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
