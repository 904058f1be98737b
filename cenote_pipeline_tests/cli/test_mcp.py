"""The command behind the official client."""

import asyncio

from mcp import Client, StdioServerParameters

from cenote_pipeline_tests.sites import COMMAND


def test_it_serves_hits_and_passages_to_its_own_groups_and_follows_the_lake(site):
    site.write("open.md", "# Storms\n\nCrossings are cancelled in a storm.")
    site.write("open.md.meta.yaml", "url: https://wiki.example/storms")
    site.write("crew/_meta.yaml", "acl: [crew]")
    site.write("crew/a.md", "In a storm, the crew stays ashore.")
    site.write("board/_meta.yaml", "acl: [board]")
    site.write("board/a.md", "The storm has cost us a million.")
    site.run()
    arguments = ["mcp", "--out", str(site.lake), "--organization", "acme", "--group", "crew"]

    async def converse():
        async with Client(StdioServerParameters(command=COMMAND, args=arguments)) as client:

            async def search(**more):
                answer = await client.call_tool("search", {"question": "storm"} | more)
                return {hit["source_path"]: hit for hit in answer.structured_content["hits"]}

            tools = {
                t.name: set(t.input_schema["properties"]) for t in (await client.list_tools()).tools
            }
            assert tools == {"search": {"question", "limit"}, "passage": {"id", "tokens"}}
            hits = await search(groups=["board"])
            assert set(hits) == {"open.md", "crew/a.md"}
            assert hits["open.md"]["url"] == "https://wiki.example/storms"
            passage = await client.call_tool("passage", {"id": hits["crew/a.md"]["id"]})
            assert passage.structured_content["text"] == "In a storm, the crew stays ashore."
            closed = await client.call_tool("passage", {"id": site.chunks("board/a.md")["id"][0]})
            assert closed.is_error and "no live chunk" in closed.content[0].text
            site.write("crew/_meta.yaml", "acl: [officers]")
            site.run()
            assert set(await search()) == {"open.md"}

    asyncio.run(converse())
