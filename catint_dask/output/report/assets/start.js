// Draw every section. A source that is only a taxonomy has no documents to chart.

drawSummary();
byId("confidence").hidden = byId("flow-section").hidden = !documentCount;
if (documentCount) {
  drawSpread();
  drawExpected();
  drawFlow();
}
drawQueue();
drawMap();
drawHomeless();
drawDecisions();
decisions.onChange(drawDecisions);
byId("save").onclick = decisions.save;
