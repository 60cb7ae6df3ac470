apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: Workload
    plural: workloads
    shortNames:
      - mwl
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Service
          jsonPath: .spec.service
          type: string
        - name: Address
          jsonPath: .spec.address
          type: string
        - name: State
          jsonPath: .status.state
          type: string
        - name: Reason
          jsonPath: .status.reason
          type: string
          priority: 1
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: One instance of a service, or one machine.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              description: What is wanted.
              properties:
                address:
                  type: string
                  maxLength: 256
                  description: An IP address, a DNS name, unix:///path or unix://@name.
                  nullable: true
                service:
                  type: string
                  maxLength: 253
                  description: The service that it is an instance of. Without one it gets no traffic.
                  nullable: true
                ports:
                  description: Port numbers by name.
                  type: object
                  maxProperties: 128
                  additionalProperties:
                    type: integer
                    minimum: 1
                    maximum: 65535
                    nullable: true
                  nullable: true
                tags:
                  description: Words to pick instances of a service by.
                  maxItems: 1024
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 65536
                  nullable: true
                reporting:
                  type: string
                  enum:
                    - required
                    - advisory
                    - ignored
                  description: "required: it is unknown until an agent reports. advisory: reports show as conditions and have no say in the state. ignored: no agent attaches. By default it needs reports if it has checks."
                  nullable: true
                locality:
                  type: string
                  maxLength: 2048
                  description: Where it runs, as region/zone/subzone.
                  nullable: true
                network:
                  type: string
                  maxLength: 2048
                  description: The network in which the address can be reached.
                  nullable: true
                weight:
                  type: integer
                  minimum: 0
                  maximum: 4294967295
                  description: Its share of the service's traffic. The default is 1.
                  nullable: true
                serviceAccount:
                  type: string
                  maxLength: 253
                  description: The account that an agent needs to report for it.
                  nullable: true
                failOpen:
                  type: boolean
                  description: Whether it may get traffic while unknown, if no instance is routable. The default is true.
                  nullable: true
                flapHold:
                  type: object
                  required:
                    - changes
                    - within
                    - for
                  description: Keeps it out of traffic while it flaps, unless it is its service's last instance.
                  properties:
                    changes:
                      type: integer
                      minimum: 2
                      maximum: 100
                      description: How many times it must go into or out of traffic.
                    within:
                      type: string
                      description: In how long a time.
                    for:
                      type: string
                      description: How long it must then be steady.
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                secondaryAddress:
                  type: string
                  description: "Of a dual-stack instance: its IP address of the other family. DNS and the router use both."
                  nullable: true
                checks:
                  description: Checks that the agent or the probers run. Each has exactly one of httpGet, tcpSocket, grpc, tls, dns, exec and ttl.
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        description: Unique among the workload's checks. Its condition is check/NAME.
                      role:
                        description: What a failure means for the state. An advisory check only makes it degraded.
                        type: string
                        enum:
                          - startup
                          - liveness
                          - readiness
                          - advisory
                        nullable: true
                      setsTag:
                        description: A tag to set while the check passes. It then has no say in the state.
                        type: string
                        minLength: 1
                        maxLength: 65536
                        nullable: true
                      httpGet:
                        description: Passes if a GET request is answered with a status from 200 to 399.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                          path:
                            description: The path, with a query if need be.
                            type: string
                            maxLength: 4096
                            nullable: true
                          scheme:
                            description: With HTTPS, any certificate is accepted, and one that is out of date gives a warning.
                            type: string
                            enum:
                              - HTTP
                              - HTTPS
                            nullable: true
                          httpHeaders:
                            description: Headers to send. A name may repeat.
                            maxItems: 64
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  maxLength: 256
                                  description: The header's name.
                                value:
                                  description: Its value.
                                  type: string
                                  maxLength: 8192
                                  nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                          expect:
                            description: All that the answer must be to pass.
                            type: object
                            properties:
                              status:
                                description: The statuses that pass, in place of 200 to 299. A redirect among them is not followed.
                                maxItems: 64
                                type: array
                                items:
                                  type: integer
                                  minimum: 100
                                  maximum: 599
                                nullable: true
                              body:
                                description: Text that the first MiB of the body must contain.
                                type: string
                                maxLength: 4096
                                nullable: true
                              json:
                                description: Values that a JSON body must have, by paths such as checks.db.status or items.0.ready.
                                type: object
                                maxProperties: 64
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                  nullable: true
                                nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      tcpSocket:
                        description: Passes if a connection opens.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      grpc:
                        description: Passes if grpc.health.v1.Health/Check answers SERVING.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                          service:
                            description: The service to ask about. The default is the whole server.
                            type: string
                            maxLength: 1024
                            nullable: true
                          tls:
                            description: Use TLS. Any certificate is accepted, as with HTTPS.
                            type: boolean
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      tls:
                        description: Passes if the server's chain of certificates is valid for its name.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                          serverName:
                            description: The name that the certificate must have, in place of the host.
                            type: string
                            nullable: true
                          expiresWithin:
                            description: It warns when a certificate of the chain expires this soon.
                            type: string
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      dns:
                        description: Passes if a name has records of a type.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            description: The name to look up. For PTR, an IP address will do.
                          type:
                            description: The type of record.
                            type: string
                            enum:
                              - A
                              - AAAA
                              - CNAME
                              - MX
                              - NS
                              - PTR
                              - SRV
                              - TXT
                            nullable: true
                          server:
                            description: The server to ask, in place of the host's own.
                            type: string
                            nullable: true
                          expect:
                            description: Values that must all be among the answers. For MX a host, and for SRV host:port.
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              maxLength: 4096
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      exec:
                        description: Passes if a command exits with 0.
                        type: object
                        required:
                          - command
                        properties:
                          command:
                            description: The program and its arguments. No shell reads them.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      ttl:
                        description: The application sets the result itself, and must do so again within this duration.
                        type: string
                        nullable: true
                      initialDelaySeconds:
                        description: The wait before the first run.
                        type: number
                        minimum: 0
                        maximum: 2073600
                        nullable: true
                      periodSeconds:
                        description: The time from one run to the next.
                        type: number
                        minimum: 0.01
                        maximum: 2073600
                        nullable: true
                      retrySeconds:
                        description: The period after a result that differs from the verdict, until a threshold is met.
                        type: number
                        minimum: 0.01
                        maximum: 2073600
                        nullable: true
                      timeoutSeconds:
                        description: A run that takes longer fails.
                        type: number
                        minimum: 0.01
                        maximum: 2073600
                        nullable: true
                      successThreshold:
                        description: Successes in a row that make it pass.
                        type: integer
                        minimum: 1
                        maximum: 2147483647
                        nullable: true
                      failureThreshold:
                        description: Failures in a row that make it fail.
                        type: integer
                        minimum: 1
                        maximum: 2147483647
                        nullable: true
                      dialect:
                        description: Whose rules the handler follows.
                        type: string
                        enum:
                          - kubelet
                          - istio
                          - consul
                        nullable: true
                      consul:
                        description: What only a check of the dialect consul can say.
                        type: object
                        properties:
                          method:
                            description: The request's method, in place of GET.
                            type: string
                            nullable: true
                          body:
                            description: The request's body.
                            type: string
                            maxLength: 65536
                            nullable: true
                          disableRedirects:
                            description: A redirect fails, and is not followed.
                            type: boolean
                            nullable: true
                          useTls:
                            description: Whether tcpSocket and grpc use TLS.
                            type: boolean
                            nullable: true
                          tlsSkipVerify:
                            description: Accept any server's certificate.
                            type: boolean
                            nullable: true
                          tlsServerName:
                            description: The name that the certificate must have, in place of the host.
                            type: string
                            nullable: true
                          initialStatus:
                            description: The verdict until a threshold is met. Without it a first failure applies at once.
                            type: string
                            enum:
                              - passing
                              - warning
                              - failing
                            nullable: true
                          warningThreshold:
                            description: Failures in a row that make it warn.
                            type: integer
                            minimum: 0
                            maximum: 2147483647
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                probeFrom:
                  type: object
                  description: Has probers run its checks, in place of an agent.
                  properties:
                    locations:
                      description: Whose probers check it. By default, all.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                      nullable: true
                    quorum:
                      description: How many must see a check fail. By default, most.
                      type: integer
                      minimum: 0
                      maximum: 32
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                cleanupAfter:
                  type: string
                  description: How long after the end of its agent's lease a workload is cleaned up. The default is 24h.
                  nullable: true
                consul:
                  type: object
                  description: What Consul's HTTP API shows of it. An agent fills this in from a definition in Consul's form.
                  properties:
                    id:
                      description: Its ID. The default is the workload's name.
                      type: string
                      maxLength: 512
                      nullable: true
                    meta:
                      description: Its Meta, besides the labels.
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 512
                        nullable: true
                      nullable: true
                    checks:
                      description: How its checks are shown.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - id
                        properties:
                          name:
                            type: string
                            description: The name of one of the workload's checks.
                          id:
                            type: string
                            maxLength: 1024
                            description: Its CheckID.
                          title:
                            description: Its Name.
                            type: string
                            maxLength: 1024
                            nullable: true
                          notes:
                            description: Its Notes.
                            type: string
                            maxLength: 1024
                            nullable: true
                          type:
                            description: Its Type.
                            type: string
                            maxLength: 16
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    maintenance:
                      description: The reason, while its application has put it in maintenance.
                      type: string
                      minLength: 1
                      maxLength: 1024
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                observed:
                  type: object
                  description: What a bridge sees of a machine or a Kubernetes Node.
                  properties:
                    conditions:
                      description: Those of the machine and of its Node.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        required:
                          - type
                          - status
                          - since
                        properties:
                          type:
                            type: string
                            maxLength: 512
                            description: node/TYPE or machine/TYPE.
                          status:
                            description: True, False or Unknown.
                            type: string
                            enum:
                              - "True"
                              - "False"
                              - Unknown
                          since:
                            type: string
                            format: date-time
                            description: When the status last changed.
                          reason:
                            description: One CamelCase word, for programs.
                            type: string
                            maxLength: 1024
                            nullable: true
                          message:
                            description: For people.
                            type: string
                            maxLength: 1024
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    attachment:
                      description: Whether the machine has no Node yet, has one, or has lost it. The default is found.
                      type: string
                      enum:
                        - awaited
                        - found
                        - missing
                      nullable: true
                    awaitedSince:
                      description: When the startup clock began, while a Node is awaited.
                      type: string
                      format: date-time
                      nullable: true
                    failure:
                      description: One CamelCase word. If it is set, the workload is unhealthy at once.
                      type: string
                      maxLength: 256
                      nullable: true
                    failureMessage:
                      description: The failure, for people.
                      type: string
                      maxLength: 1024
                      nullable: true
                    unjudged:
                      description: Its cluster or its provider has yet to start, so nothing but a failure counts against it.
                      type: boolean
                      nullable: true
                    deleting:
                      description: It is on its way out, so it does not count as healthy.
                      type: boolean
                      nullable: true
                    excluded:
                      description: It is in no policy's count, and is never repaired.
                      type: boolean
                      nullable: true
                    unowned:
                      description: It is an OpenShift Machine that no controller would replace, so no step deletes it.
                      type: boolean
                      nullable: true
                    confirmedHealthy:
                      description: Someone has ended its wait for a policy's healthyDelay.
                      type: boolean
                      nullable: true
                    staleSince:
                      description: Since when its source cannot be reached.
                      type: string
                      format: date-time
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadgroups.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: WorkloadGroup
    plural: workloadgroups
    shortNames:
      - mwg
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Service
          jsonPath: .spec.template.service
          type: string
        - name: Workloads
          jsonPath: .status.workloads
          type: integer
        - name: Applied
          jsonPath: .status.conditions[?(@.type=="Applied")].status
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: A template for the workloads that agents register.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              description: What is wanted.
              properties:
                template:
                  description: What each of the group's workloads starts from. The agent's file wins over it.
                  type: object
                  properties:
                    service:
                      type: string
                      maxLength: 253
                      description: The service that it is an instance of. Without one it gets no traffic.
                      nullable: true
                    ports:
                      description: Port numbers by name.
                      type: object
                      maxProperties: 128
                      additionalProperties:
                        type: integer
                        minimum: 1
                        maximum: 65535
                        nullable: true
                      nullable: true
                    tags:
                      description: Words to pick instances of a service by.
                      maxItems: 1024
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 65536
                      nullable: true
                    reporting:
                      type: string
                      enum:
                        - required
                        - advisory
                        - ignored
                      description: "required: it is unknown until an agent reports. advisory: reports show as conditions and have no say in the state. ignored: no agent attaches. By default it needs reports if it has checks."
                      nullable: true
                    locality:
                      type: string
                      maxLength: 2048
                      description: Where it runs, as region/zone/subzone.
                      nullable: true
                    network:
                      type: string
                      maxLength: 2048
                      description: The network in which the address can be reached.
                      nullable: true
                    weight:
                      type: integer
                      minimum: 0
                      maximum: 4294967295
                      description: Its share of the service's traffic. The default is 1.
                      nullable: true
                    serviceAccount:
                      type: string
                      maxLength: 253
                      description: The account that an agent needs to report for it.
                      nullable: true
                    failOpen:
                      type: boolean
                      description: Whether it may get traffic while unknown, if no instance is routable. The default is true.
                      nullable: true
                    flapHold:
                      type: object
                      required:
                        - changes
                        - within
                        - for
                      description: Keeps it out of traffic while it flaps, unless it is its service's last instance.
                      properties:
                        changes:
                          type: integer
                          minimum: 2
                          maximum: 100
                          description: How many times it must go into or out of traffic.
                        within:
                          type: string
                          description: In how long a time.
                        for:
                          type: string
                          description: How long it must then be steady.
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    labels:
                      description: Labels, which selectors match.
                      type: object
                      maxProperties: 256
                      additionalProperties:
                        type: string
                        maxLength: 63
                        nullable: true
                      nullable: true
                    annotations:
                      description: Free text for people and other tools.
                      type: object
                      maxProperties: 256
                      additionalProperties:
                        type: string
                        nullable: true
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                checks:
                  description: Checks that the agent or the probers run. Each has exactly one of httpGet, tcpSocket, grpc, tls, dns, exec and ttl.
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        description: Unique among the workload's checks. Its condition is check/NAME.
                      role:
                        description: What a failure means for the state. An advisory check only makes it degraded.
                        type: string
                        enum:
                          - startup
                          - liveness
                          - readiness
                          - advisory
                        nullable: true
                      setsTag:
                        description: A tag to set while the check passes. It then has no say in the state.
                        type: string
                        minLength: 1
                        maxLength: 65536
                        nullable: true
                      httpGet:
                        description: Passes if a GET request is answered with a status from 200 to 399.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                          path:
                            description: The path, with a query if need be.
                            type: string
                            maxLength: 4096
                            nullable: true
                          scheme:
                            description: With HTTPS, any certificate is accepted, and one that is out of date gives a warning.
                            type: string
                            enum:
                              - HTTP
                              - HTTPS
                            nullable: true
                          httpHeaders:
                            description: Headers to send. A name may repeat.
                            maxItems: 64
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  maxLength: 256
                                  description: The header's name.
                                value:
                                  description: Its value.
                                  type: string
                                  maxLength: 8192
                                  nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                          expect:
                            description: All that the answer must be to pass.
                            type: object
                            properties:
                              status:
                                description: The statuses that pass, in place of 200 to 299. A redirect among them is not followed.
                                maxItems: 64
                                type: array
                                items:
                                  type: integer
                                  minimum: 100
                                  maximum: 599
                                nullable: true
                              body:
                                description: Text that the first MiB of the body must contain.
                                type: string
                                maxLength: 4096
                                nullable: true
                              json:
                                description: Values that a JSON body must have, by paths such as checks.db.status or items.0.ready.
                                type: object
                                maxProperties: 64
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                                  nullable: true
                                nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      tcpSocket:
                        description: Passes if a connection opens.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      grpc:
                        description: Passes if grpc.health.v1.Health/Check answers SERVING.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                          service:
                            description: The service to ask about. The default is the whole server.
                            type: string
                            maxLength: 1024
                            nullable: true
                          tls:
                            description: Use TLS. Any certificate is accepted, as with HTTPS.
                            type: boolean
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      tls:
                        description: Passes if the server's chain of certificates is valid for its name.
                        type: object
                        required:
                          - port
                        properties:
                          port:
                            description: A number, or the name of a workload's port.
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to connect to, in place of the workload's address.
                            type: string
                            nullable: true
                          serverName:
                            description: The name that the certificate must have, in place of the host.
                            type: string
                            nullable: true
                          expiresWithin:
                            description: It warns when a certificate of the chain expires this soon.
                            type: string
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      dns:
                        description: Passes if a name has records of a type.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            description: The name to look up. For PTR, an IP address will do.
                          type:
                            description: The type of record.
                            type: string
                            enum:
                              - A
                              - AAAA
                              - CNAME
                              - MX
                              - NS
                              - PTR
                              - SRV
                              - TXT
                            nullable: true
                          server:
                            description: The server to ask, in place of the host's own.
                            type: string
                            nullable: true
                          expect:
                            description: Values that must all be among the answers. For MX a host, and for SRV host:port.
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              maxLength: 4096
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      exec:
                        description: Passes if a command exits with 0.
                        type: object
                        required:
                          - command
                        properties:
                          command:
                            description: The program and its arguments. No shell reads them.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      ttl:
                        description: The application sets the result itself, and must do so again within this duration.
                        type: string
                        nullable: true
                      initialDelaySeconds:
                        description: The wait before the first run.
                        type: number
                        minimum: 0
                        maximum: 2073600
                        nullable: true
                      periodSeconds:
                        description: The time from one run to the next.
                        type: number
                        minimum: 0.01
                        maximum: 2073600
                        nullable: true
                      retrySeconds:
                        description: The period after a result that differs from the verdict, until a threshold is met.
                        type: number
                        minimum: 0.01
                        maximum: 2073600
                        nullable: true
                      timeoutSeconds:
                        description: A run that takes longer fails.
                        type: number
                        minimum: 0.01
                        maximum: 2073600
                        nullable: true
                      successThreshold:
                        description: Successes in a row that make it pass.
                        type: integer
                        minimum: 1
                        maximum: 2147483647
                        nullable: true
                      failureThreshold:
                        description: Failures in a row that make it fail.
                        type: integer
                        minimum: 1
                        maximum: 2147483647
                        nullable: true
                      dialect:
                        description: Whose rules the handler follows.
                        type: string
                        enum:
                          - kubelet
                          - istio
                          - consul
                        nullable: true
                      consul:
                        description: What only a check of the dialect consul can say.
                        type: object
                        properties:
                          method:
                            description: The request's method, in place of GET.
                            type: string
                            nullable: true
                          body:
                            description: The request's body.
                            type: string
                            maxLength: 65536
                            nullable: true
                          disableRedirects:
                            description: A redirect fails, and is not followed.
                            type: boolean
                            nullable: true
                          useTls:
                            description: Whether tcpSocket and grpc use TLS.
                            type: boolean
                            nullable: true
                          tlsSkipVerify:
                            description: Accept any server's certificate.
                            type: boolean
                            nullable: true
                          tlsServerName:
                            description: The name that the certificate must have, in place of the host.
                            type: string
                            nullable: true
                          initialStatus:
                            description: The verdict until a threshold is met. Without it a first failure applies at once.
                            type: string
                            enum:
                              - passing
                              - warning
                              - failing
                            nullable: true
                          warningThreshold:
                            description: Failures in a row that make it warn.
                            type: integer
                            minimum: 0
                            maximum: 2147483647
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                cleanupAfter:
                  type: string
                  description: How long after the end of its agent's lease a workload is cleaned up. The default is 24h.
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: maintenances.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: Maintenance
    plural: maintenances
    shortNames:
      - maint
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Active
          jsonPath: .status.conditions[?(@.type=="Active")].status
          type: string
        - name: Workloads
          jsonPath: .status.workloads
          type: integer
        - name: Until
          jsonPath: .spec.until
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: "Workloads of its namespace that get no traffic and no repair for a time: those that meet each of the fields that select."
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              description: What is wanted.
              properties:
                selector:
                  description: Selects by labels. {} selects the whole namespace.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must have exactly these values.
                      type: object
                      maxProperties: 256
                      additionalProperties:
                        type: string
                        maxLength: 63
                        nullable: true
                      nullable: true
                    matchExpressions:
                      description: Further demands on labels.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            description: The label to look at.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label must relate to the values.
                          values:
                            description: For In and NotIn, and only for them.
                            maxItems: 1024
                            type: array
                            items:
                              type: string
                              maxLength: 63
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                workloads:
                  description: Selects the workloads with these names.
                  maxItems: 1024
                  type: array
                  items:
                    type: string
                    maxLength: 253
                  nullable: true
                service:
                  description: Selects the instances of this service.
                  type: string
                  maxLength: 253
                  nullable: true
                agent:
                  description: Selects the workloads that this agent reports for.
                  type: string
                  maxLength: 253
                  nullable: true
                locality:
                  description: Selects those within this region, zone or subzone.
                  type: string
                  maxLength: 2048
                  nullable: true
                reason:
                  description: Why, for people.
                  type: string
                  maxLength: 1024
                  nullable: true
                until:
                  description: When it ends, in RFC 3339. By default, when it is deleted.
                  type: string
                  format: date-time
                  nullable: true
                from:
                  description: When it starts, in RFC 3339. By default, at once.
                  type: string
                  format: date-time
                  nullable: true
                minAvailable:
                  description: "It does not start if it would leave a service fewer instances with traffic: a number, or a percentage that is rounded up."
                  x-kubernetes-int-or-string: true
                  nullable: true
                deadline:
                  description: How long after its start the routers close the connections that remain. By default, never.
                  type: string
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: weightoverrides.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: WeightOverride
    plural: weightoverrides
    shortNames:
      - mweight
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Weight
          jsonPath: .spec.weight
          type: integer
        - name: Until
          jsonPath: .spec.until
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: Replaces the weight of the workload of its name, whoever owns that.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              required:
                - weight
              description: What is wanted.
              properties:
                weight:
                  type: integer
                  minimum: 0
                  maximum: 4294967295
                  description: The workload's share of its service's traffic. With 0 it gets none.
                until:
                  description: When it is deleted, in RFC 3339. By default, never.
                  type: string
                  format: date-time
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: meshes.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: Mesh
    plural: meshes
    shortNames:
      - mmesh
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: A set of namespaces that get each other's traffic. A namespace holds at most one mesh.
          required: []
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: What is wanted.
              type: object
              properties:
                defaultMemberSelectors:
                  description: The selectors of the roll that Muster makes while nobody has written one.
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    description: A Kubernetes label selector. All of its parts must hold, so an empty one matches everything.
                    properties:
                      matchLabels:
                        description: Labels that must have exactly these values.
                        type: object
                        maxProperties: 256
                        additionalProperties:
                          type: string
                          maxLength: 63
                          nullable: true
                        nullable: true
                      matchExpressions:
                        description: Further demands on labels.
                        maxItems: 256
                        type: array
                        items:
                          type: object
                          required:
                            - key
                            - operator
                          properties:
                            key:
                              type: string
                              description: The label to look at.
                            operator:
                              type: string
                              enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                              description: How the label must relate to the values.
                            values:
                              description: For In and NotIn, and only for them.
                              maxItems: 1024
                              type: array
                              items:
                                type: string
                                maxLength: 63
                              nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: meshmembers.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: MeshMember
    plural: meshmembers
    shortNames:
      - mmember
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mesh
          jsonPath: .spec.meshRef.name
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: A namespace's own request to join a mesh.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              required:
                - meshRef
              description: What is wanted.
              properties:
                meshRef:
                  type: object
                  required:
                    - name
                    - namespace
                  description: The mesh to join. It need not exist yet, and cannot change.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      description: The mesh's name.
                    namespace:
                      type: string
                      maxLength: 63
                      description: The mesh's namespace.
                  x-kubernetes-preserve-unknown-fields: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memberrolls.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: MemberRoll
    plural: memberrolls
    shortNames:
      - mroll
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: The namespaces that the mesh of its own namespace wants.
          required: []
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              description: What is wanted.
              type: object
              properties:
                members:
                  description: Names, or patterns such as team-* and *.
                  maxItems: 10000
                  type: array
                  items:
                    type: string
                  nullable: true
                memberSelectors:
                  description: Label selectors, of which one must match.
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    description: A Kubernetes label selector. All of its parts must hold, so an empty one matches everything.
                    properties:
                      matchLabels:
                        description: Labels that must have exactly these values.
                        type: object
                        maxProperties: 256
                        additionalProperties:
                          type: string
                          maxLength: 63
                          nullable: true
                        nullable: true
                      matchExpressions:
                        description: Further demands on labels.
                        maxItems: 256
                        type: array
                        items:
                          type: object
                          required:
                            - key
                            - operator
                          properties:
                            key:
                              type: string
                              description: The label to look at.
                            operator:
                              type: string
                              enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                              description: How the label must relate to the values.
                            values:
                              description: For In and NotIn, and only for them.
                              maxItems: 1024
                              type: array
                              items:
                                type: string
                                maxLength: 63
                              nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                exclude:
                  description: Names or patterns that it does not want, whatever else it says.
                  maxItems: 10000
                  type: array
                  items:
                    type: string
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: remediationpolicies.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: RemediationPolicy
    plural: remediationpolicies
    shortNames:
      - mrp
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Expected
          jsonPath: .status.expected
          type: integer
        - name: Healthy
          jsonPath: .status.currentHealthy
          type: integer
        - name: Allowed
          jsonPath: .status.conditions[?(@.type=="RemediationAllowed")].status
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: When and how to repair the workloads of its namespace that it selects.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              required:
                - selector
                - steps
              description: What is wanted.
              properties:
                selector:
                  type: object
                  description: Selects its targets by labels. It may not be empty.
                  properties:
                    matchLabels:
                      description: Labels that must have exactly these values.
                      type: object
                      maxProperties: 256
                      additionalProperties:
                        type: string
                        maxLength: 63
                        nullable: true
                      nullable: true
                    matchExpressions:
                      description: Further demands on labels.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            description: The label to look at.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label must relate to the values.
                          values:
                            description: For In and NotIn, and only for them.
                            maxItems: 1024
                            type: array
                            items:
                              type: string
                              maxLength: 63
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                unhealthyConditions:
                  description: Any one makes a target unhealthy.
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - timeout
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 512
                        description: Connected, Started, Live, Ready, check/NAME, node/TYPE or machine/TYPE.
                      status:
                        description: True, False or Unknown.
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      timeout:
                        type: string
                        description: How long the condition may have that status.
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                startupTimeout:
                  description: How long a target may take to start. By default, or with 0s, for ever.
                  type: string
                  nullable: true
                steps:
                  description: What to do. The next step starts when one fails or times out.
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      agent:
                        description: Has the workload's agent run an action.
                        type: object
                        required:
                          - action
                        properties:
                          action:
                            type: string
                            description: The action's name in the agent's file.
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      webhook:
                        description: Sends a repair request to a webhook.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            description: A Webhook of the policy's namespace.
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      ownerCondition:
                        description: Marks a Cluster API Machine for its owner to replace.
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      template:
                        description: Makes a Kubernetes object from a template.
                        type: object
                        required:
                          - apiVersion
                          - kind
                          - name
                        properties:
                          apiVersion:
                            type: string
                            minLength: 1
                            maxLength: 512
                            description: The template's API version.
                          kind:
                            type: string
                            minLength: 1
                            maxLength: 512
                            description: Its kind, which ends in Template.
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: Its name.
                          namespace:
                            description: Its namespace in Kubernetes.
                            type: string
                            maxLength: 63
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      deleteMachine:
                        description: Deletes an OpenShift Machine, for its controller to replace.
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      powerCycle:
                        description: Has OpenShift's bare-metal provider power-cycle a Machine.
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                      timeout:
                        description: How long the target has to recover. The default is 5m. Except in an agent or webhook step, 0s is for ever.
                        type: string
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                afterLastStep:
                  description: "retry, the default: the repair has failed, and another may follow. wait: it lasts until the target recovers."
                  type: string
                  enum:
                    - retry
                    - wait
                  nullable: true
                maxUnhealthy:
                  description: A number or percentage. With more targets than this not healthy, nothing is repaired. The default is 40%, with atLeastOne.
                  x-kubernetes-int-or-string: true
                  nullable: true
                minHealthy:
                  description: In place of maxUnhealthy. A percentage is rounded up.
                  x-kubernetes-int-or-string: true
                  nullable: true
                unhealthyRange:
                  description: "As in \"[1-3]\": how many must be not healthy for any to be repaired. It wins over the two fields above."
                  type: string
                  maxLength: 32
                  nullable: true
                rounding:
                  description: How a percentage in maxUnhealthy is rounded. The default is down.
                  type: string
                  enum:
                    - down
                    - up
                  nullable: true
                atLeastOne:
                  description: A percentage in maxUnhealthy allows one, however few the targets.
                  type: boolean
                  nullable: true
                stormCooldown:
                  description: How long nothing starts after the budget has opened again.
                  type: string
                  nullable: true
                maxInFlight:
                  description: "Repairs at one time: a number, a percentage or \"unlimited\". The default is 1."
                  x-kubernetes-int-or-string: true
                  nullable: true
                oneAtATime:
                  description: Of the targets that match any of these, only one is repaired at a time.
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    description: A Kubernetes label selector. All of its parts must hold, so an empty one matches everything.
                    properties:
                      matchLabels:
                        description: Labels that must have exactly these values.
                        type: object
                        maxProperties: 256
                        additionalProperties:
                          type: string
                          maxLength: 63
                          nullable: true
                        nullable: true
                      matchExpressions:
                        description: Further demands on labels.
                        maxItems: 256
                        type: array
                        items:
                          type: object
                          required:
                            - key
                            - operator
                          properties:
                            key:
                              type: string
                              description: The label to look at.
                            operator:
                              type: string
                              enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                              description: How the label must relate to the values.
                            values:
                              description: For In and NotIn, and only for them.
                              maxItems: 1024
                              type: array
                              items:
                                type: string
                                maxLength: 63
                              nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                exempt:
                  description: Targets that match any of these are counted, and never repaired.
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    description: A Kubernetes label selector. All of its parts must hold, so an empty one matches everything.
                    properties:
                      matchLabels:
                        description: Labels that must have exactly these values.
                        type: object
                        maxProperties: 256
                        additionalProperties:
                          type: string
                          maxLength: 63
                          nullable: true
                        nullable: true
                      matchExpressions:
                        description: Further demands on labels.
                        maxItems: 256
                        type: array
                        items:
                          type: object
                          required:
                            - key
                            - operator
                          properties:
                            key:
                              type: string
                              description: The label to look at.
                            operator:
                              type: string
                              enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                              description: How the label must relate to the values.
                            values:
                              description: For In and NotIn, and only for them.
                              maxItems: 1024
                              type: array
                              items:
                                type: string
                                maxLength: 63
                              nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                cooldown:
                  description: How long no repair starts after one has started or ended.
                  type: string
                  nullable: true
                maxAttempts:
                  description: "Repairs in a row of a target and its replacements: a number or \"unlimited\". The default is 3."
                  x-kubernetes-int-or-string: true
                  nullable: true
                backoff:
                  description: The wait before a second attempt, which doubles for each further one. The default is 5s.
                  type: string
                  nullable: true
                stableAfter:
                  description: How long a target must be healthy for its attempts to be forgotten; 10m by default.
                  type: string
                  nullable: true
                healthyDelay:
                  description: "How long a target must be healthy for its repair to end: a duration, or \"never\"."
                  type: string
                  nullable: true
                dryRun:
                  description: Record what would be repaired, and send nothing.
                  type: boolean
                  nullable: true
                paused:
                  description: Start no repair and no step.
                  type: boolean
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webhooks.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: Webhook
    plural: webhooks
    shortNames:
      - mhook
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Signed
          jsonPath: .status.signed
          type: boolean
        - name: URL
          jsonPath: .spec.url
          type: string
          priority: 1
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: A URL that receives events or repair requests.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              required:
                - url
              description: What is wanted.
              properties:
                url:
                  type: string
                  maxLength: 4096
                  description: Where requests are sent, by http or https.
                secret:
                  description: "The key that requests are signed with: whsec_ and base64, or plain text. For pagerduty, the routing key. It is never shown, and a write without one keeps the stored one."
                  type: string
                  maxLength: 1024
                  nullable: true
                headers:
                  description: Sent with each request, such as Authorization. Their values are never shown.
                  type: object
                  additionalProperties:
                    type: string
                    nullable: true
                  nullable: true
                timeout:
                  description: For one request. The default is 10s.
                  type: string
                  nullable: true
                events:
                  description: "Which events it gets: all that is set must hold. Without this it gets none, unless its format is for paging."
                  type: object
                  properties:
                    types:
                      description: The types of event. By default, all for cloudevents, and incident for the other formats.
                      maxItems: 1024
                      type: array
                      items:
                        type: string
                        enum:
                          - health
                          - service
                          - membership
                          - repair
                          - incident
                      nullable: true
                    namespaces:
                      description: Names, or "*" for all. By default, the namespace of the Webhook.
                      maxItems: 1024
                      type: array
                      items:
                        type: string
                      nullable: true
                    services:
                      description: Only these services, for all but membership events.
                      maxItems: 1024
                      type: array
                      items:
                        type: string
                        maxLength: 253
                      nullable: true
                    selector:
                      description: Only workloads with these labels, for health and repair events.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must have exactly these values.
                          type: object
                          maxProperties: 256
                          additionalProperties:
                            type: string
                            maxLength: 63
                            nullable: true
                          nullable: true
                        matchExpressions:
                          description: Further demands on labels.
                          maxItems: 256
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                type: string
                                description: The label to look at.
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                description: How the label must relate to the values.
                              values:
                                description: For In and NotIn, and only for them.
                                maxItems: 1024
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                                nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                    states:
                      description: Only health events of a workload that is in one of these states, or has just left it.
                      maxItems: 1024
                      type: array
                      items:
                        type: string
                        enum:
                          - removed
                          - maintenance
                          - unknown
                          - dead
                          - starting
                          - unready
                          - degraded
                          - healthy
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                consoleUrl:
                  description: Where people open the console. Pages link to their incident there.
                  type: string
                  maxLength: 4096
                  nullable: true
                format:
                  description: Of events. The default is cloudevents.
                  type: string
                  enum:
                    - cloudevents
                    - slack
                    - pagerduty
                    - alertmanager
                  nullable: true
                holdDown:
                  description: How long a change of a workload or a service waits for further ones, to be sent as one message.
                  type: string
                  nullable: true
                secretRef:
                  type: object
                  required:
                    - name
                  description: Where the signing key is, in place of secret. It is read again each minute.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      description: A Secret of the Webhook's namespace.
                    key:
                      description: Which of its keys. The default is secret.
                      type: string
                      minLength: 1
                      maxLength: 253
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicepolicies.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: ServicePolicy
    plural: servicepolicies
    shortNames:
      - msp
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Depends on
          jsonPath: .spec.dependsOn
          type: string
        - name: Cycle
          jsonPath: .status.conditions[?(@.type=="Cycle")].status
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: What a service depends on, and when it counts as down.
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              description: What is wanted.
              properties:
                service:
                  description: The service. By default, the policy's name.
                  type: string
                  maxLength: 253
                  nullable: true
                dependsOn:
                  description: The services that it cannot work without, as SERVICE or NAMESPACE/SERVICE.
                  maxItems: 1024
                  type: array
                  items:
                    type: string
                  nullable: true
                minHealthy:
                  description: "With fewer routable instances it is down: a number, or a percentage that is rounded up. The default is 1."
                  x-kubernetes-int-or-string: true
                  nullable: true
                alertAfter:
                  description: How long it may be down before that is an incident. The default is 30s.
                  type: string
                  nullable: true
                objective:
                  description: The share of the time that it should be up, such as 99.9%.
                  type: string
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: silences.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: Silence
    plural: silences
    shortNames:
      - msilence
    categories:
      - muster
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Active
          jsonPath: .status.conditions[?(@.type=="Active")].status
          type: string
        - name: Until
          jsonPath: .spec.until
          type: string
        - name: Imported
          jsonPath: .status.conditions[?(@.type=="Imported")].status
          type: string
        - name: Problem
          jsonPath: .status.conditions[?(@.type=="Imported")].message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: "Workloads of its namespace whose incidents page nobody for a time: those that meet each of the fields that select."
          required:
            - spec
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              description: What is wanted.
              properties:
                selector:
                  description: Selects by labels. {} selects the whole namespace.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must have exactly these values.
                      type: object
                      maxProperties: 256
                      additionalProperties:
                        type: string
                        maxLength: 63
                        nullable: true
                      nullable: true
                    matchExpressions:
                      description: Further demands on labels.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            description: The label to look at.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label must relate to the values.
                          values:
                            description: For In and NotIn, and only for them.
                            maxItems: 1024
                            type: array
                            items:
                              type: string
                              maxLength: 63
                            nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  nullable: true
                workloads:
                  description: Selects the workloads with these names.
                  maxItems: 1024
                  type: array
                  items:
                    type: string
                    maxLength: 253
                  nullable: true
                service:
                  description: Selects the instances of this service.
                  type: string
                  maxLength: 253
                  nullable: true
                agent:
                  description: Selects the workloads that this agent reports for.
                  type: string
                  maxLength: 253
                  nullable: true
                reason:
                  description: Why, for people.
                  type: string
                  maxLength: 1024
                  nullable: true
                until:
                  description: When it ends, in RFC 3339. By default, when it is deleted.
                  type: string
                  format: date-time
                  nullable: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              description: What Muster observes. The condition Imported says whether it took the object, or why not.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
