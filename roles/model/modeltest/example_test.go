package modeltest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

func Example() {
	server, err := modeltest.Start(modeltest.List(modeltest.Say("Let me look.").And("read", map[string]string{"path": "go.mod"})))
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	reply, err := server.Model().Complete(context.Background(), model.Request{Messages: []model.Message{{Role: model.User, Text: "Which Go?"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.Requests()[0].Last().Text)
	fmt.Println(reply.Message.Text, reply.Message.Calls[0].Name, reply.Message.Calls[0].Arguments)
	// Output:
	// Which Go?
	// Let me look. read {"path":"go.mod"}
}
